"""What a rule, a decider or a person says about a pause."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Literal, TypeAlias

from signoff.values import ABSENT, Json, Obj

Verdict: TypeAlias = Literal["approved", "rejected", "cancelled", "answered"]

CALLER = "caller"
PERSON = "person"
PERSON_ALWAYS = "person (always)"
UNPROMPTED = "unprompted"


@dataclass(frozen=True)
class Decision:
    """A yes, a no or an answer, with what it carries and who gave it."""

    status: Verdict
    reason: str | None = None
    edited_args: Obj | None = None
    """All of the arguments to run with, in place of the proposed ones."""
    answer: Json = ABSENT
    """A UI action's input, or an input request's payload."""
    always: bool = False
    """Also approve this conversation's later calls that are like this one. Only a person can."""
    by: str = CALLER
    may_vary: tuple[str, ...] = ()
    """With `always`, the arguments in which those calls may differ from this one."""

    def __post_init__(self) -> None:
        if self.status not in ("approved", "rejected", "cancelled", "answered"):
            raise ValueError(f"{self.status!r} is not approved, rejected, cancelled or answered")

    def isolated(self) -> "Decision":
        """The same decision, sharing nothing that anyone could change."""
        return deepcopy(self) if self.says_more else self

    @property
    def is_no(self) -> bool:
        return self.status in ("rejected", "cancelled")

    @property
    def says_more(self) -> bool:
        """Whether it carries an edit or an answer."""
        return self.edited_args is not None or self.answer is not ABSENT

    @property
    def is_by_a_person(self) -> bool:
        return self.by in (PERSON, PERSON_ALWAYS)
