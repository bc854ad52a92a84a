"""What a run came to, as data and in words."""
