"""Which block stands for each tool call, and which calls still lack a result.

An id does not identify a call. Servers stream a call again when they resume it, repeat it in
snapshots, and reuse its id for a different call. Only the last of these makes a new block.
"""

from collections.abc import Callable

from signoff.blocks.actions import has_run_here
from signoff.blocks.calls import CallBlock, Standing
from signoff.blocks.context import Context
from signoff.errors import AgentError
from signoff.pauses.call import Call
from signoff.pauses.dialects import Dialects
from signoff.values import Json, as_text


class Ledger:
    """Lasts the whole conversation."""

    def __init__(
        self, context: Context, dialects: Dialects, make: Callable[[Call], CallBlock]
    ) -> None:
        self._context, self._dialects, self._make = context, dialects, make
        self._latest: dict[str, CallBlock] = {}
        self._this_turn: set[CallBlock] = set()
        self._never_streamed: dict[str, CallBlock] = {}
        self._not_results: set[tuple[str, str]] = set()
        self._synthetic: dict[str, Call | None] = {}

    def begin_turn(self) -> None:
        self._this_turn, self._never_streamed, self._synthetic = set(), {}, {}

    def see(self, call: Call, in_snapshot: bool = False) -> None:
        if self._dialects.is_synthetic(call):
            if self._synthetic.get(call.id, call) is not None:
                self._synthetic[call.id] = call
            return
        self._never_streamed.pop(call.id, None)
        held = self._latest.get(call.id) or self._adopt(call.id, call.means_the_same)
        if held is None:
            self._open(call)
        elif held not in self._this_turn and _lacks_result(held):
            self._open(call)  # a turn that failed left it open
        elif _lacks_result(held) and held.standing is Standing.PROPOSED:
            if not held.call.means_the_same(call):
                self._replace(held, call)
        elif not (in_snapshot or held.is_echoed_by(call)):
            self._open(call)

    def block_for(self, call: Call) -> CallBlock:
        """The block to ask about. It shows exactly this call, whatever was streamed before."""
        held = self._latest.get(call.id)
        if held is None:
            block = self._never_streamed[call.id] = self._open(call)
            return block
        is_open = held in self._this_turn and held.result is None
        if held.call.means_the_same(call) and (is_open or has_run_here(held)):
            return held
        if is_open and held.standing is Standing.PROPOSED:
            return self._replace(held, call)
        self.discount(call.id, held.result)
        return self._open(call)

    def add_result(self, call_id: str, result: Json, streamed_again: bool) -> None:
        is_ours = call_id in self._latest or call_id not in self._synthetic
        if not is_ours or self._dialects.is_placeholder(result):
            return
        block = self._latest.get(call_id) or self._adopt(
            call_id, lambda _: len(self._never_streamed) == 1
        )
        if block is None or has_run_here(block):
            return
        if block in self._this_turn:
            block.set_result(result)
        elif streamed_again:  # the same call once more, under the same id
            self._open(block.call).set_result(result)

    def add_result_from_snapshot(self, call_id: str, result: Json, failed: bool) -> None:
        block = self._latest.get(call_id)
        if block is None or block not in self._this_turn or block.result is not None:
            return
        stale = (call_id, as_text(result)) in self._not_results
        if not (stale or self._dialects.is_placeholder(result)):
            block.set_result(result, failed)

    def discount(self, call_id: str, content: Json) -> None:
        """This tool message is no result: it is our own answer, or an earlier call's."""
        self._not_results.add((call_id, as_text(content)))

    def take_synthetic(self) -> list[Call]:
        """The framework's own calls that are new since this was last asked."""
        calls = list(filter(None, self._synthetic.values()))
        self._synthetic = dict.fromkeys(self._synthetic)
        return calls

    def hanging(self) -> list[CallBlock]:
        return list(filter(_lacks_result, self._context.turn.calls))

    def forget(self, block: CallBlock) -> None:
        """The call is not as this block shows it, or belongs to a run that is being retried."""
        self._context.turn.forget(block)
        self._this_turn.discard(block)
        if self._latest.get(block.call.id) is block:
            del self._latest[block.call.id]

    def _adopt(self, call_id: str, is_it: Callable[[Call], bool]) -> CallBlock | None:
        """A call known only from its pause can turn out to have another id once it is answered."""
        for stand_in, block in self._never_streamed.items():
            if block.result is None and is_it(block.call):
                self._latest[call_id] = self._never_streamed.pop(stand_in)
                return block
        return None

    def _replace(self, outdated: CallBlock, call: Call) -> CallBlock:
        self.forget(outdated)
        return self._open(call)

    def _open(self, call: Call) -> CallBlock:
        held = self._latest.get(call.id)
        if held and has_run_here(held) and held.call.name == call.name:
            raise AgentError(
                f"the agent called {call.name} with other arguments under the id {call.id}. "
                "A UI action runs once for each call id"
            )
        if held and held.result is not None:
            self.discount(call.id, held.result)
        block = self._latest[call.id] = self._make(call)
        self._this_turn.add(block)
        self._context.turn.calls.append(block)
        return block


def _lacks_result(block: CallBlock) -> bool:
    return block.result is None and block.standing not in (Standing.REFUSED, Standing.ABANDONED)
