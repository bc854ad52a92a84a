"""The other TypeScript frameworks."""

TARGETS = []
