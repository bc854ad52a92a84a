"""The terminal interface: drawing blocks, asking for approvals, and the chat line."""
