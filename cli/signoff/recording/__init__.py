"""Recordings: writing them, replaying them, and serving them."""
