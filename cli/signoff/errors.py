"""Every way that signoff fails. The class says whose fault it was, and so the exit code."""

import os
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import ClassVar


@dataclass(frozen=True)
class Place:
    """A line in a user's file."""

    file: str
    line: int
    source: Callable[[], str] = field(default=str, compare=False, repr=False)
    """Gives the line's text, which only an error needs."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def quote(self, message: str) -> str:
        """Lay a message out as a compiler would: place, headline, source line, details."""
        headline, *details = message.split("\n")
        source = [f"  {self.line} | {text}"] if (text := self.source()) else []
        return "\n".join([f"{self}: {headline}", *source, *details])


class SignoffError(Exception):
    """Base class. `kind` is what reports call the problem."""

    kind: ClassVar[str]
    exit_code: ClassVar[int]

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return self.place.quote(self.message) if self.place else self.message


class ExpectationError(SignoffError):
    """The turn went otherwise than the scenario says."""

    kind, exit_code = "expectation", 1


class UnansweredError(SignoffError):
    """A pause or a call was left open."""

    kind, exit_code = "unanswered", 1


class WaitingError(UnansweredError):
    """A pause waits in a parked file."""

    exit_code = 4


class PolicyError(SignoffError):
    """A decision may not, or cannot, be sent."""

    kind, exit_code = "policy", 1


class ReplayError(SignoffError):
    """The conversation left its recording."""

    kind, exit_code = "replay", 1


class UsageError(SignoffError):
    """Bad flags, scenario or plugin. Nothing was sent."""

    kind, exit_code = "usage", 2


class TransportError(SignoffError):
    """No connection, an HTTP error, a timeout or a cut stream."""

    kind, exit_code = "transport", 3

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, if the server turned the request away."""
        self.was_never_sent = False
        """Whether no connection could be made."""

    @property
    def was_refused(self) -> bool:
        """Whether no run can have begun. A 5xx may come from a proxy, after one has."""
        return (
            self.status is not None and 400 <= self.status < 500 and self.status not in (408, 499)
        )


class SetupError(SignoffError):
    """One of a scenario's commands failed, or did not end."""

    kind, exit_code = "setup", 3


class ProtocolError(SignoffError):
    """The server broke a rule of AG-UI."""

    kind, exit_code = "protocol", 3


class AgentError(SignoffError):
    """The agent reported an error, or made a call that cannot be carried out."""

    kind, exit_code = "agent", 3


class RunError(AgentError):
    """A RUN_ERROR event."""

    def __init__(self, agent_message: str, code: str | None) -> None:
        super().__init__(f"the agent failed: {agent_message}" + (f" ({code})" if code else ""))
        self.agent_message = agent_message


class PluginError(SignoffError):
    """A plugin raised."""

    kind, exit_code = "plugin", 3


class InternalError(SignoffError):
    """A fault in signoff itself."""

    kind, exit_code = "internal", 3

    def __init__(self, error: BaseException) -> None:
        message = f"a fault in signoff itself: {describe(error)}"
        if os.environ.get("SIGNOFF_TRACEBACK"):
            super().__init__(f"{message}\n{''.join(traceback.format_exception(error)).rstrip()}")
        else:
            super().__init__(
                f"{message}\n  Set SIGNOFF_TRACEBACK=1 to see where, and please report it"
            )


class InterruptionError(SignoffError):
    """The user stopped the run."""

    kind, exit_code = "interrupted", 130


def describe(error: BaseException) -> str:
    """Name an exception of someone else's in one line."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    close = get_close_matches(str(word), list(choices), n=1)
    return f" (did you mean `{close[0]}`?)" if close else ""
