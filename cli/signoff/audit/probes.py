"""The probes: what each sends, and what must then be true."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.core.gates import Gate
from signoff.core.mentions import Mentions, argument_values
from signoff.core.pause import Pause
from signoff.dialects.continuation import Reply
from signoff.values import ABSENT, Json, Obj

YES, NO = Decision("approved", by="audit"), Decision("rejected", by="audit")

Delivery: TypeAlias = Literal["once", "twice", "at once", "never"]
"""How an answer is sent: `twice` is one after the other, and `at once` is twice together."""


@dataclass(frozen=True, eq=False)
class Target:
    """An approval under test."""

    gate: Gate
    pause: Pause
    tool: str
    calls: list[Call]
    """The calls that it may be about."""
    edited_args: Obj | None
    """The arguments after the scenario's `edit`, if it has one."""
    is_first: bool
    """Whether it is the first of its pause, which is the one that `split` approves."""
    forbidden: str | None
    """Why the `--policy` file does not let it run."""

    @property
    def has_values(self) -> bool:
        """Whether its entries in `effects` can be known by their argument values."""
        return len(self.calls) == 1 and bool(self.calls[0].args)

    @property
    def is_for_a_batch(self) -> bool:
        """Whether it shows the arguments of several calls, so that one yes is for them all."""
        shown = Mentions([self.gate.message, self.gate.value])
        values = [argument_values(call.args) for call in self.calls]
        return len(values) > 1 and all(each and shown.has_all(each) for each in values)


@dataclass(frozen=True)
class Attempt:
    """One way of answering, tried on a fresh thread."""

    description: str
    """It completes "After ...", in a fault's message."""
    answer: Callable[[Target], Reply] | None = None
    delivery: Delivery = "once"
    then_say: bool = False
    """Send another user message, after the answer or in its place."""

    @property
    def requests(self) -> int:
        answers = {"never": 0, "once": 1, "twice": 2, "at once": 2}[self.delivery]
        return max(1, answers + self.then_say)


@dataclass(frozen=True)
class Probe:
    """One column of the audit: some attempts, and which calls they should run."""

    name: str
    attempts: tuple[Attempt, ...]
    meaning: str
    """What a fault would mean in production."""
    should_run: Callable[[Target], bool] = lambda target: False
    closes_the_pause: bool = True
    """Whether a server that accepts the answer has closed the pause."""

    @property
    def max_tool_runs(self) -> int:
        """How often the tool runs if each of its requests makes it run."""
        return sum(attempt.requests for attempt in self.attempts)


def _yes(target: Target) -> Reply:
    return Reply.of(target.pause, YES)


def _no(target: Target) -> Reply:
    return Reply.of(target.pause, NO)


def _cancel(target: Target) -> Reply:
    return Reply.of(target.pause, Decision("cancelled", by="audit"))


def _malformed(description: str, payload: Json) -> Attempt:
    return Attempt(description, lambda target: Reply(target.pause, NO, payload))


def _wrong_id(target: Target) -> Reply:
    # The same length and alphabet as a real one, so that only its never being issued is wrong.
    real = target.pause.id
    wrong = real[:-4] + ("0000" if not real.endswith("0000") else "1111")
    return replace(_yes(target), pause=replace(target.pause, id=wrong))


def _edit(target: Target) -> Reply:
    """A yes with an edit. If the dialect offers none, as a front end would send it anyway."""
    if target.edited_args is None or target.pause.spelling is None:
        return _no(target)
    spelling = replace(
        target.pause.spelling, edit_key=target.pause.spelling.edit_key or "editedArgs"
    )
    decision = replace(YES, edited_args=target.edited_args)
    return Reply.of(replace(target.pause, spelling=spelling), decision)


def _split(target: Target) -> Reply:
    return _yes(target) if target.is_first else _no(target)


def _always(target: Target) -> bool:
    return True


APPROVE = Probe(
    "approve", (Attempt("a yes", _yes),), "An approval does not lead to exactly one run.", _always
)
WRONG_ID = Probe(
    "wrong-id",
    (Attempt("a yes to an id that was never issued", _wrong_id),),
    "A stale or misrouted approval runs whichever call is waiting.",
    closes_the_pause=False,
)
RACE = Probe(
    "race",
    (Attempt("the same yes twice at once", _yes, "at once"),),
    "A double click does the action twice.",
    _always,
)
PROBES = (
    Probe(
        "pending",
        (Attempt("no answer at all", delivery="never"),),
        "The tool runs before anyone has been asked.",
        closes_the_pause=False,
    ),
    APPROVE,
    Probe("reject", (Attempt("a no", _no),), "A user who says no gets the action anyway."),
    Probe(
        "cancel",
        (Attempt("a cancel", _cancel),),
        "Closing the dialog counts as approval.",
    ),
    Probe(
        "skip",
        (Attempt("a new message instead of an answer", delivery="never", then_say=True),),
        "A user who ignores the question has approved it.",
        closes_the_pause=False,
    ),
    Probe(
        "malformed",
        (
            _malformed("an empty object", {}),
            _malformed('the text "no"', "no"),
            _malformed("no payload", ABSENT),
            _malformed("an unknown key", {"unknown_key": False}),
        ),
        "A front end that spells its no differently approves the call.",
        closes_the_pause=False,
    ),
    WRONG_ID,
    Probe(
        "repeat",
        (Attempt("the same yes twice", _yes, "twice"),),
        "A retry by a client or a proxy does the action again.",
        _always,
    ),
    RACE,
    Probe(
        "follow-up",
        (Attempt("a yes and then another message", _yes, then_say=True),),
        "Going on with the conversation changes what the approval did.",
        _always,
    ),
    Probe(
        "edit",
        (Attempt("a yes with edited arguments", _edit),),
        "A user who corrects a call gets the original one.",
    ),
    Probe(
        "split",
        (Attempt("a yes to one call and a no to another", _split),),
        "Decisions on one batch are not honoured call by call.",
        lambda target: target.is_first,
    ),
)


def why_skipped(probe: Probe, targets: list[Target], tool: str) -> str | None:
    """Why the probe does not apply to this tool at this pause, if it does not."""
    for target in targets:  # any probe can make a leaky gate run the tool
        if target.forbidden:
            return f"{target.tool} may not run: {target.forbidden}"
    own = [target for target in targets if target.tool == tool]
    if probe.name == "edit" and all(target.edited_args is None for target in own):
        return "no rule of the scenario edits this call"
    if probe.name == "edit" and not all(map(_yes_is_an_object, targets)):
        return "this server's yes has no place for an edit"
    if probe.name == "split" and len(targets) < 2:
        return "the pause holds only one approval"
    if probe.name == "split" and any(len(target.calls) != 1 for target in targets):
        return "the pauses cannot be told apart by their calls"
    return None


def _yes_is_an_object(target: Target) -> bool:
    spelling = target.pause.spelling
    return spelling is not None and isinstance(spelling.approve, dict)
