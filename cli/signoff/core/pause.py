"""A server waiting for an answer, as a dialect recognised it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, Protocol, TypeAlias

from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.values import ABSENT, Json, Obj

Ability: TypeAlias = Literal["approve", "reject", "cancel", "edit", "reason", "answer", "split"]


@dataclass(frozen=True)
class Spelling:
    """The payloads that mean yes and no, and the keys under which they take more."""

    approve: Json
    reject: Json
    reason_key: str | None = None
    edit_key: str | None = None


class AnswerFormat(Protocol):
    """The part of a `Dialect` that says how answers are written."""

    @property
    def cannot(self) -> Mapping[Ability, str]: ...

    def spell(self, pause: "Pause", decision: Decision) -> Json: ...

    def objection(self, pause: "Pause", decision: Decision) -> str | None: ...


@dataclass(frozen=True, eq=False)
class Pause:
    """One thing that a server waits for, and how it must be answered."""

    id: str
    """What the answer is addressed to: an interrupt's id, or a call's."""
    dialect: AnswerFormat
    call: Call | None = None
    message: str | None = None
    value: Json = ABSENT
    """The framework's own description of the pause."""
    spelling: Spelling | None = None
    """None when the server does not say how yes and no are written."""
    takes_answer: bool = False
    """Whether the payload is the user's to write."""
    schema: Obj | None = None
    expires_at: str | None = None
    cannot: Mapping[Ability, str] = field(default_factory=dict)
    """What this pause cannot carry beyond what its dialect cannot, each with the cause."""
    could_gate: bool = True
    """False for a plain question: one that names no call is then not taken for any call's gate."""
    answer_is_result: bool = False
    """True where no tool runs: the tool message that delivers the answer is the call's result."""
    data: Json = None
    """Anything that the dialect wants back when it delivers the answer."""

    @property
    def is_approval(self) -> bool:
        return self.spelling is not None or not self.takes_answer

    @property
    def expiry(self) -> datetime | None:
        """`expires_at` as a moment; None if there is none, or if it cannot be read."""
        return read_date(self.expires_at) if self.expires_at else None

    def has_expired(self, now: datetime) -> bool:
        expiry = self.expiry
        return expiry is not None and expiry <= now

    def why_not(self, ability: Ability) -> str | None:
        """Why the server cannot be trusted with this, and the way forward; None if it can."""
        if cause := self.cannot.get(ability) or self.dialect.cannot.get(ability):
            return cause
        match ability:
            case "approve" | "reject" if self.spelling is None:
                way = "Give a rule an `answer`, or declare" if self.takes_answer else "Declare"
                return (
                    "this server does not say how it wants yes and no written, and a wrong guess "
                    f"can run a rejected tool. {way} what its code reads, as in "
                    "`dialect: {approve: true, reject: false}`"
                )
            case "edit" if not (self.spelling and self.spelling.edit_key and self.call):
                return (
                    "this server offers no edits and could run the original arguments. "
                    "Reject the call, and ask the agent for another"
                )
            case "reason" if not (self.spelling and self.spelling.reason_key):
                return "this server has no place for a reason"
            case "answer" if not self.takes_answer:
                return "this pause takes a yes or a no, not an `answer`"
        return None


def read_date(text: str) -> datetime | None:
    """A date as ISO 8601, RFC 3339 or HTTP writes it. An ISO date with no zone is in UTC."""
    text = text.strip().upper()
    if text.isdigit() and len(text) > len("YYYYMMDD"):
        return None  # a count of seconds, which Python could misread as a date without dashes
    text = re.sub(r"(?<=\d\d:\d\d):60", ":59", text)  # Python has no leap seconds
    text = re.sub(r"(Z|[+-]\d\d:\d\d)\[.*\]$", r"\1", text)  # Java adds the zone's name
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)

    from email.utils import parsedate_to_datetime  # here, to keep it out of start-up

    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment if moment.tzinfo else None  # it drops a zone that it does not know
    return None
