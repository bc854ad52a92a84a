"""Mastra."""

from signoff import Dialect


def signoff_dialects() -> list[Dialect]:
    return []
