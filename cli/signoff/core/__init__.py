"""What happened to each tool call, and whether the promises held. Data and functions, no I/O.

Start with `authorize.py`, which every answer passes through, and `check.py`, where every turn ends.
"""
