"""One rule: what it matches, and what it decides."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from typing import Literal

from signoff.core.call import Call
from signoff.core.decision import Decision, Verdict
from signoff.core.gates import Gate
from signoff.errors import Place, PolicyError
from signoff.matching.doubt import Unevaluable, all_hold
from signoff.matching.matchers import Matcher, Reading
from signoff.matching.near import VARIABLE, fold, is_slip
from signoff.matching.operators import Operators
from signoff.values import ABSENT, Json, Obj, brief, merge_patch

_VERDICTS: dict[str | None, Verdict] = {
    "approve": "approved",
    "reject": "rejected",
    "cancel": "cancelled",
    None: "answered",
}


class Doubt(PolicyError):
    """A rule cannot be evaluated. A person may settle that; nothing else may."""


@dataclass(frozen=True)
class KnownNames:
    """The names that a conversation knows. No rule has misspelt one of these tools or keys."""

    tools: Container[str | None]
    """Those named in full. A glob does not show that its author knew of a tool."""
    keys_for: Callable[[str], Container[str]]
    """The keys in the rules that cover a tool."""
    operators: Operators
    """The operators that its plugins add."""


@dataclass(frozen=True, eq=False)
class Rule:
    """One entry of a `policy` or of `gated`, and the place where it is written."""

    place: Place
    do: Literal["approve", "reject", "cancel", "ask", "fail"] | None = None
    tool: str | None = None
    args: Obj | None = None
    exact: bool = False
    message: Json = ABSENT
    value: Json = ABSENT
    reason: str | None = None
    edit: Obj | None = None
    answer: Json = ABSENT
    times: int | Literal["any"] = 1
    number: int = 0
    """Its position in its list. With `place`, it tells the same rule in each case of a file."""
    waits_for: str | None = None
    """A capture that it uses, and that no turn has made yet."""

    @property
    def names_a_tool(self) -> bool:
        return bool(self.tool and self.tool.strip("*"))

    @property
    def allows(self) -> bool:
        """Whether it approves or answers."""
        return self.do in ("approve", None)

    @property
    def refuses(self) -> bool:
        return self.do in ("reject", "cancel", "fail")

    def matches(self, gate: Gate, known: KnownNames) -> bool:
        """Raises Doubt if that cannot be told."""
        try:
            return all_hold(test for _, test in self._conditions(gate, known))
        except Unevaluable as why:
            message = f"this rule cannot be evaluated for {gate.label}: {why}"
            if gate.call and gate.call.name and gate.needs_decision and not self.allows:
                message += "\n  If the call is fine, put a rule that approves it before this one"
            raise Doubt(message, self.place) from None

    def misses(self, gate: Gate, known: KnownNames) -> dict[str, str]:
        """Each condition that does not hold, with what the gate has instead."""
        came = {"tool": gate.call and gate.call.name, "message": gate.message, "value": gate.value}
        args = (gate.call and gate.call.args) or {}
        misses = {}
        for key, test in self._conditions(gate, known):
            if _holds(test):
                continue
            name = key.removeprefix("args.")
            if key == "capture":
                misses[key] = f"no turn has captured `{self.waits_for}` yet"
            elif key == "exact":
                misses[key] = f"`exact` leaves out {brief(sorted(args.keys() - (self.args or {})))}"
            elif name != key and self.args:
                has = brief({name: args[name]}) if name in args else f"no `{name}`"
                misses[key] = f"it wants {brief({name: self.args[name]})}, and the call has {has}"
            else:
                has = "none" if came[key] in (None, ABSENT) else brief(came[key])
                misses[key] = f"it wants the {key} {brief(getattr(self, key))}, and this has {has}"
        return misses

    def decision(self, gate: Gate) -> Decision:
        if self.do == "fail":
            because = f": {self.reason}" if self.reason else ""
            raise PolicyError(f"this rule says fail for {gate.label}{because}", self.place)
        status = _VERDICTS[self.do]
        if gate.is_question and status == "approved" and self.answer is not ABSENT:
            status = "answered"
        proposed = gate.call and gate.call.args
        if slip := _misspelt_key(self.edit, proposed):
            raise PolicyError(f"cannot edit {gate.label}: {slip}", self.place)
        edited = None if self.edit is None else merge_patch(proposed, self.edit)
        return Decision(status, self.reason, edited, self.answer, by=str(self.place))

    @property
    def _reading(self) -> Reading:
        if self.allows:
            return Reading.NARROW
        return Reading.EXACT if self.exact else Reading.BROAD

    def _conditions(
        self, gate: Gate, known: KnownNames
    ) -> Iterator[tuple[str, Callable[[], bool]]]:
        known_keys = known.keys_for(gate.call.name if gate.call else "")
        matcher = Matcher(self._reading, known.operators, known_keys)
        if self.tool is not None:
            yield "tool", partial(_about_call, gate, partial(self._matches_tool, self.tool, known))
        if self.waits_for:
            yield "capture", self._without_its_capture
            return
        for name, pattern in (self.args or {}).items():
            test = partial(matcher.matches_keys, {name: pattern})
            yield f"args.{name}", partial(_about_args, gate, test)
        if self.exact or self.args == {}:
            yield "exact", partial(_about_args, gate, self._has_no_further_args)
        if self.message is not ABSENT:
            message = ABSENT if gate.message is None else gate.message
            prose = Matcher(self._reading, known.operators, is_prose=True)
            yield (
                "message",
                partial(prose.matches_keys, {"message": self.message}, _as("message", message)),
            )
        if self.value is not ABSENT:
            yield (
                "value",
                partial(matcher.matches_keys, {"value": self.value}, _as("value", gate.value)),
            )

    def _matches_tool(self, tool: str, known: KnownNames, call: Call) -> bool:
        if fnmatchcase(call.name, tool):
            return True
        if (
            self._reading is Reading.BROAD
            and _is_nearly(tool, call.name)
            and call.name not in known.tools
        ):
            raise Unevaluable(
                f"the rule names `{tool}`. Correct the name, or if both tools exist, add a rule "
                f"that names `{call.name}`"
            )
        return False

    def _without_its_capture(self) -> bool:
        if self.allows:
            return False
        raise Unevaluable(f"no turn has captured `{self.waits_for}` yet")

    def _has_no_further_args(self, args: Obj) -> bool:
        return not self.exact or args.keys() <= (self.args or {}).keys()


def _as(key: str, value: Json) -> Obj:
    return {} if value is ABSENT else {key: value}


def _about_call(gate: Gate, test: Callable[[Call], bool]) -> bool:
    if gate.call is None and gate.server_calls:
        raise Unevaluable(
            "the pause names no call, so it may or may not be about this tool. "
            "Match it by `message` or `value`, in a rule that comes before this one"
        )
    if gate.call and not gate.call.name:
        raise Unevaluable("the server sent its result but not the call, so any tool may have run")
    return gate.call is not None and test(gate.call)


def _about_args(gate: Gate, test: Callable[[Obj], bool]) -> bool:
    def test_args(call: Call) -> bool:
        args = call.args
        if args is None:
            raise Unevaluable(call.unreadable)
        return test(args)

    return _about_call(gate, test_args)


def _is_nearly(tool: str, name: str) -> bool:
    as_glob = VARIABLE.sub("*", tool).replace(".*", "*")
    return is_slip(tool, name) or fnmatchcase(fold(name), fold(as_glob))


def _holds(test: Callable[[], bool]) -> bool:
    try:
        return test()
    except Unevaluable:
        return False


def _misspelt_key(patch: Json, args: Json) -> str | None:
    """An edit with a misspelt key would leave the real argument as it was."""
    if not (isinstance(patch, dict) and isinstance(args, dict)):
        return None
    untouched = {fold(key): key for key in args if key not in patch}
    for key, value in patch.items():
        if key in args:
            if slip := _misspelt_key(value, args[key]):
                return slip
            continue
        close = [name for name in untouched if is_slip(key, name)]
        close += get_close_matches(fold(key), [n for n in untouched if len(n) > 3], cutoff=0.8)
        if close:
            meant = untouched[close[0]]
            return (
                f"it has no argument `{key}` (did you mean `{meant}`?). "
                f"To add that one as well, also name `{meant}` in the `edit`"
            )
    return None
