"""What a conversation is doing."""

from enum import StrEnum


class Status(StrEnum):
    IDLE = "idle"
    STREAMING = "streaming"
    AWAITING_INPUT = "awaiting input"
    ERROR = "error"
    CANCELLED = "cancelled"
