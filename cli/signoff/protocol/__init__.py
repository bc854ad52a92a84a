"""AG-UI 1.0 for a client, without I/O: frames in, checked events and a thread out.

Events and messages stay in their wire form, as dictionaries with camelCase keys.
"""
