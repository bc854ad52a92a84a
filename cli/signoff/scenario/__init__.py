"""Scenario files: reading, checking and resolving them, and judging a turn by one."""
