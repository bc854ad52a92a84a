"""What a conversation is doing."""

from enum import StrEnum


class Status(StrEnum):
    """A conversation's status. It is `error` or `cancelled` until the next turn or a retry."""

    IDLE = "idle"
    STREAMING = "streaming"
    AWAITING_INPUT = "awaiting input"
    ERROR = "error"
    CANCELLED = "cancelled"
