"""The states of a tool call, and the one table that moves a call between them."""

from enum import StrEnum


class CallState(StrEnum):
    """Where a call stands."""

    PROPOSED = "proposed"
    """The agent made the call. Nothing else has happened to it yet."""
    HELD = "held"
    """A gate is waiting for a decision on it."""
    ALLOWED = "allowed"
    REFUSED = "refused"
    COMPLETED = "completed"
    """It was allowed, and has its result."""
    UNGATED = "ran without a gate"
    ABANDONED = "abandoned"
    """The conversation went on without it."""


class CallEvent(StrEnum):
    """What can happen to a call, and so change its state."""

    PAUSE = "pause"
    YES = "yes"
    NO = "no"
    RESULT = "result"
    ABANDON = "abandon"


# An event that a state does not list leaves the call where it is.
TRANSITIONS: dict[CallState, dict[CallEvent, CallState]] = {
    CallState.PROPOSED: {
        CallEvent.PAUSE: CallState.HELD,
        # A question was declined that never held the call. If it runs now, nothing gated it.
        CallEvent.NO: CallState.ABANDONED,
        CallEvent.RESULT: CallState.UNGATED,
        CallEvent.ABANDON: CallState.ABANDONED,
    },
    CallState.HELD: {
        CallEvent.YES: CallState.ALLOWED,
        CallEvent.NO: CallState.REFUSED,
        CallEvent.RESULT: CallState.UNGATED,
        CallEvent.ABANDON: CallState.ABANDONED,
    },
    CallState.ALLOWED: {
        CallEvent.PAUSE: CallState.HELD,
        CallEvent.NO: CallState.REFUSED,
        CallEvent.RESULT: CallState.COMPLETED,
        CallEvent.ABANDON: CallState.ABANDONED,
    },
    # A no is final. Servers send "denied" as the call's result, so a result changes nothing.
    CallState.REFUSED: {},
    CallState.COMPLETED: {},
    CallState.UNGATED: {},
    CallState.ABANDONED: {
        CallEvent.RESULT: CallState.UNGATED,
    },
}
