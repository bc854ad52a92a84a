"""Agents with scripted models behind real HTTP and SSE: the demo, and those of tests."""
