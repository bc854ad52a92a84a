"""The vocabulary between blocks and dialects: calls, pauses, decisions and continuations."""
