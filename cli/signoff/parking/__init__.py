"""Keeping a conversation in a file, so that another process can answer its pause."""
