"""The record of one turn, which `check_turn` judges."""

from dataclasses import dataclass, field
from enum import Enum, auto

from signoff.core.calls import CallRecord
from signoff.core.gates import Gate
from signoff.values import Json


class Ending(Enum):
    """How a turn ended."""

    STOPPED = auto()
    """By an error or by the user. A turn that is still going counts as this too."""
    FINISHED = auto()
    CANCELLED = auto()
    """The agent ended its last run as cancelled."""
    RUN_ERROR = auto()


@dataclass(eq=False)
class TurnRecord:
    """What happened in a turn. Checks, expectations and reports go by this."""

    calls: list[CallRecord]
    expects: frozenset[str] | None = None
    """The keys of the scenario's `expect` for this turn. None outside a scenario."""
    gates: list[Gate] = field(default_factory=list)
    ending: Ending = Ending.STOPPED
    is_empty: bool = False
    """Whether the agent produced nothing at all."""
    effects: list[Json] | None = None
    """The entries that the `effects` list gained during the turn. None if it was not read."""
    late_effects: list[Json] = field(default_factory=list)
    """Those that it gained between the last turn and this one."""
    hints: list[str] = field(default_factory=list)
    """What the dialects suggest for a call that hangs."""

    @property
    def answered(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.sent]

    @property
    def ran_to_its_end(self) -> bool:
        return self.ending in (Ending.FINISHED, Ending.CANCELLED)

    @property
    def ended_as_expected(self) -> bool:
        has_expected_error = self.ending is Ending.RUN_ERROR and self.expects_key("error")
        return self.ran_to_its_end or has_expected_error

    @property
    def cancelled_unasked(self) -> bool:
        we_cancelled = any(gate.status == "cancelled" for gate in self.answered)
        return self.ending is Ending.CANCELLED and not we_cancelled

    @property
    def must_respond(self) -> bool:
        """Whether it is a scenario's turn with no `expect`, which only a response can pass."""
        return self.expects is not None and not self.expects

    def expects_key(self, key: str) -> bool:
        return key in (self.expects or ())
