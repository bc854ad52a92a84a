"""The base of every block that waits for a decision."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from signoff.blocks.block import Block
from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.core.gates import label
from signoff.dialects.continuation import Continuation
from signoff.errors import UsageError
from signoff.values import ABSENT, Json, Obj

_T = TypeVar("_T")


class _overridable_property(Generic[_T]):
    """A property that a plugin's subclass may replace with an attribute of the same name."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute

    def __get__(self, block: Any, owner: object = None) -> _T:
        return self._compute(owner if block is None else block)


class InteractiveBlock(Block, ABC):
    """The view of a gate. It holds up the turn until it is decided."""

    kind = "pause"

    # What rules match on. They are read once, when the run has ended.
    call: Call | None = None
    message: str | None = None
    value: Json = ABSENT
    is_question: bool = False
    """True for a block that takes an answer rather than a yes."""

    # Copies of what the core knows, for showing. Changing them changes nothing that is sent.
    decision: Decision | None = None
    needs_decision: bool = True
    """False for a UI action that goes ahead unless a rule names its tool."""
    doubt: str | None = None
    """If a rule could not be evaluated for it: which, and why."""
    waiting_for: str | None = None
    """The name of the decider that is being asked about it, or `a person`."""
    batch: Sequence["InteractiveBlock"] = ()
    """All the blocks that wait with this one."""
    position: tuple[int, int] = (1, 1)
    """Its number among those of the batch that need a decision, and how many there are."""

    _forward: Callable[[Decision], bool] | None = None

    @abstractmethod
    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        """Add this block's part to the next request. Runs once all of the batch is decided."""

    def objection(self, decision: Decision) -> str | None:
        """Why this block cannot take the decision, beyond what the core checks. None if it can."""
        return None

    def forward_decisions(self, to: Callable[[Decision], bool]) -> None:
        """The driver calls this when the block starts to wait."""
        self._forward = to

    def decide(self, decision: Decision) -> bool:
        """Take the first decision, from any thread; ignore later ones and return False.

        Raises PolicyError, and stays pending, if the decision cannot be honoured.
        """
        if self._forward is None:
            raise UsageError(
                f"{self.label} is not waiting for a decision. A handler cannot decide a block; "
                "only a decider may do that"
            )
        return self._forward(decision)

    def approve(self, *, edited_args: Obj | None = None, answer: Json = ABSENT) -> bool:
        return self.decide(Decision("approved", edited_args=edited_args, answer=answer))

    def reject(self, reason: str | None = None) -> bool:
        return self.decide(Decision("rejected", reason))

    def cancel(self) -> bool:
        return self.decide(Decision("cancelled"))

    def answer(self, payload: Json) -> bool:
        return self.decide(Decision("answered", answer=payload))

    @_overridable_property
    def tool(self) -> str:
        """The name of the tool that waits. Empty if the pause names no call."""
        return self.call.name if self.call else ""

    @_overridable_property
    def args(self) -> Obj:
        """The proposed arguments. Empty if there is no call, or if they are not JSON."""
        return (self.call and self.call.args) or {}

    @property
    def status(self) -> str:
        """pending, approved, rejected, cancelled or answered."""
        return self.decision.status if self.decision else "pending"

    @property
    def label(self) -> str:
        """What messages call this block."""
        return label(self.call, self.message or self.value)

    def summary(self) -> str:
        return self.message or self.label
