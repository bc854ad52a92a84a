"""The TypeScript frameworks."""

TARGETS = []
