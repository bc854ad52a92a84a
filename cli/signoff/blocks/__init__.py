"""Blocks, and the pipeline that makes them from a run's events."""
