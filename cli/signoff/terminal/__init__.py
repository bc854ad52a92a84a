"""The person's side: drawing blocks, reading keys, and the chat line."""
