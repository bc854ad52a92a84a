"""How the stages of the protocol report what they find. `Stream` adds the event's position."""

from collections.abc import Callable
from typing import TypeAlias

Warn: TypeAlias = Callable[[str, str], None]
"""Takes the rule's id and what happened."""


class Violation(Exception):
    """A fatal breach of the rule with this id."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(f"{message} [{rule}]")
