"""A rule: what it matches, and what it decides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from signoff.errors import Place, PolicyError
from signoff.pauses.call import Call
from signoff.pauses.decision import Decision, Verdict
from signoff.policy.matchers import Unevaluable, all_hold, matches, matches_keys
from signoff.values import ABSENT, Json, Obj, merge_patch, same

_VERDICTS: dict[str | None, Verdict] = {
    "approve": "approved",
    "reject": "rejected",
    "cancel": "cancelled",
    None: "answered",
}


@dataclass(frozen=True)
class Subject:
    """What rules see of a pause, or of a call that had none."""

    label: str
    call: Call | None
    message: str | None = None
    value: Json = ABSENT
    hides_a_call: bool = False

    def edited(self, args: Obj) -> "Subject":
        call = self.call and Call.of(self.call.id, self.call.name, args)
        value = self.value
        if self.call and isinstance(value, dict):  # a framework's value can repeat the arguments
            value = {k: args if same(item, self.call.args) else item for k, item in value.items()}
        return Subject(self.label, call, self.message, value, self.hides_a_call)


@dataclass(frozen=True, eq=False)
class Rule:
    place: Place
    do: Literal["approve", "reject", "cancel", "ask", "fail"] | None = None
    tool: str | None = None
    args: Obj | None = None
    message: Json = ABSENT
    value: Json = ABSENT
    reason: str | None = None
    edit: Obj | None = None
    answer: Json = ABSENT
    times: int | Literal["any"] = 1

    @property
    def names_a_tool(self) -> bool:
        return bool(self.tool and self.tool.strip("*"))

    @property
    def refuses(self) -> bool:
        return self.do in ("reject", "cancel", "fail")

    def matches(self, subject: Subject) -> bool:
        try:
            return all_hold(self._conditions(subject))
        except Unevaluable as why:
            words = f"this rule cannot be evaluated for {subject.label}: {why}"
            raise PolicyError(words, self.place) from None

    def decision(self, subject: Subject, is_question: bool) -> Decision:
        if self.do == "fail":
            because = f": {self.reason}" if self.reason else ""
            raise PolicyError(f"this rule says fail for {subject.label}{because}", self.place)
        status = _VERDICTS[self.do]
        if is_question and status == "approved" and self.answer is not ABSENT:
            status = "answered"
        proposed = subject.call and subject.call.args
        edited = None if self.edit is None else merge_patch(proposed, self.edit)
        return Decision(status, self.reason, edited, self.answer, by=str(self.place))

    def _conditions(self, subject: Subject) -> Iterator[Callable[[], bool]]:
        if self.tool is not None or self.args is not None:
            yield lambda: self._matches_call(subject)
        if self.message is not ABSENT:
            message = ABSENT if subject.message is None else subject.message
            yield lambda: matches(self.message, message)
        if self.value is not ABSENT:
            yield lambda: matches(self.value, subject.value)

    def _matches_call(self, subject: Subject) -> bool:
        call = subject.call
        if call is None and subject.hides_a_call:
            raise Unevaluable(
                "the pause names no call, so it may or may not be about this tool. "
                "Match it by `message` or `value`, in a rule that comes before this one"
            )
        if call is None or (self.tool is not None and not fnmatchcase(call.name, self.tool)):
            return False
        if self.args is not None and call.unreadable:
            raise Unevaluable(call.unreadable)
        return self.args is None or matches_keys(self.args, call.args or {})
