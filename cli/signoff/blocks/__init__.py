"""Blocks: the views of a conversation that handlers make, renderers draw and programs read."""
