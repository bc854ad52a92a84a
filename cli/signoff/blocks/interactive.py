"""The one contract that the conversation loop knows."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence

from signoff.blocks.block import Block
from signoff.errors import PolicyError
from signoff.pauses.call import Call
from signoff.pauses.continuation import Continuation
from signoff.pauses.decision import Decision
from signoff.values import ABSENT, Json, Obj, brief

_deciding = threading.Lock()


class InteractiveBlock(Block, ABC):
    """A block that holds up the turn until it has produced its part of the continuation."""

    kind = "pause"
    decision: Decision | None = None
    needs_decision: bool = True
    """False for a block that goes ahead unless a rule names its tool."""
    is_question: bool = False
    """True for a block that takes an answer rather than a yes."""
    batch: Sequence["InteractiveBlock"] = ()
    """All the blocks that wait with this one."""
    position: tuple[int, int] = (1, 1)
    """Its number among those of the batch that need a decision, and how many there are."""

    # What rules match on.
    call: Call | None = None
    message: str | None = None
    value: Json = ABSENT
    hides_a_call: bool = False
    """True if it names no call while one hangs, so that `tool` rules cannot be evaluated."""

    @abstractmethod
    async def contribute(self, decision: Decision, continuation: Continuation) -> None:
        """Add this block's part to the next request. Runs once all of the batch is decided."""

    def objection(self, decision: Decision) -> str | None:
        """Why this decision cannot be honoured, and the way forward; None if it can."""
        if decision.edited_args is not None:
            return "it has no arguments to edit"
        if decision.status == "answered" and not self.is_question:
            return "it needs `do: approve` or `do: reject`"
        return None

    def decide(self, decision: Decision) -> bool:
        """Take the first decision, from any thread; ignore later ones and return False.

        Raises PolicyError, and stays pending, if the decision cannot be honoured.
        """
        if self.decision is None and (objection := self.objection(decision)):
            verb = {"approved": "approve", "rejected": "reject", "cancelled": "cancel"}
            doing = "edit" if decision.edited_args is not None else verb.get(decision.status)
            raise PolicyError(f"cannot {doing or 'answer'} {self.label}: {objection}")
        with _deciding:
            if self.decision is not None:
                return False
            self.decision = decision
        self.changed()
        return True

    def approve(self, *, edited_args: Obj | None = None, answer: Json = ABSENT) -> bool:
        return self.decide(Decision("approved", edited_args=edited_args, answer=answer))

    def reject(self, reason: str | None = None) -> bool:
        return self.decide(Decision("rejected", reason))

    def cancel(self) -> bool:
        return self.decide(Decision("cancelled"))

    def answer(self, payload: Json) -> bool:
        return self.decide(Decision("answered", answer=payload))

    @property
    def status(self) -> str:
        """pending, approved, rejected, cancelled or answered."""
        return self.decision.status if self.decision else "pending"

    @property
    def label(self) -> str:
        """What messages call this block."""
        if self.call:
            return self.call.name
        about = self.message or self.value
        return f"the pause {brief(about, 120)}" if about is not ABSENT else "the pause"

    def summary(self) -> str:
        return self.message or self.label
