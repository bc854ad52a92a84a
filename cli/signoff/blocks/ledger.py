"""Which block stands for each tool call, and which calls still lack a result."""

from collections.abc import Callable, Sequence

from signoff.blocks.actions import UIActionBlock
from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.pauses.call import Call
from signoff.pauses.dialect import Dialect
from signoff.values import Json, as_text


class Ledger:
    """Lasts the whole conversation, since servers repeat calls in later runs and snapshots."""

    def __init__(
        self, context: Context, dialects: Sequence[Dialect], make: Callable[[Call], CallBlock]
    ) -> None:
        self._context = context
        self._dialects = dialects
        self._make = make
        self._blocks: dict[str, CallBlock] = {}
        self._never_streamed: dict[str, CallBlock] = {}
        self._not_results: set[tuple[str, str]] = set()
        self.excused: set[CallBlock] = set()
        """Calls that need no result, because the answer to them was no."""
        self.synthetic: dict[str, Call] = {}
        """The framework's own calls in the current run."""

    def see(self, call: Call) -> None:
        """Take note of a call that was streamed, or found in a snapshot."""
        if any(dialect.is_synthetic(call) for dialect in self._dialects):
            self.synthetic[call.id] = call
            return
        self._never_streamed.pop(call.id, None)
        held = self._blocks.get(call.id) or self._adopt(call.id, call.means_the_same)
        if held is None:
            self._open(call)
        elif _has_run_here(held):
            if not held.call.means_the_same(call):
                self._context.warn(
                    f"ignored a new call to {call.name} that reuses the id {call.id}"
                )
        elif call.id in self._context.turn.calls:
            # After a pause, other arguments are the server's echo of an edit or an input.
            if not (held.paused or held.call.means_the_same(call)):
                self._open(call)
        elif not held.call.means_the_same(call) or self._lacks_result(held):
            self._open(call)

    def block_for(self, call: Call) -> CallBlock:
        """The block to ask about. It shows exactly this call, whatever was streamed before."""
        held = self._blocks.get(call.id)
        if held and _has_run_here(held):
            return held
        if held and call.id in self._context.turn.calls and held.call.means_the_same(call):
            if held.result is None:
                return held
            self.discount(call.id, held.result)
        block = self._open(call)
        if held is None:
            self._never_streamed[call.id] = block
        return block

    def add_result(self, call_id: str, result: Json, streamed_again: bool) -> None:
        if self._is_placeholder(result):
            return
        block = self._context.turn.calls.get(call_id)
        if call_id not in self._blocks and call_id not in self.synthetic:
            block = self._adopt(call_id, lambda _: len(self._never_streamed) == 1)
        if block is None and streamed_again and call_id in self._blocks:
            held = self._blocks[call_id]  # a new call that reuses an earlier turn's id
            block = None if _has_run_here(held) else self._open(held.call)
        if block and not _has_run_here(block):
            block.set_result(result)

    def add_result_from_snapshot(self, call_id: str, result: Json, failed: bool) -> None:
        block = self._context.turn.calls.get(call_id)
        if block is None or block.result is not None or self._is_placeholder(result):
            return
        if (call_id, as_text(result)) not in self._not_results:
            block.set_result(result, failed)

    def discount(self, call_id: str, content: Json) -> None:
        """This tool message is no result: it is our own answer, or it came before the pause."""
        self._not_results.add((call_id, as_text(content)))

    def hanging(self) -> list[CallBlock]:
        return [block for block in self._context.turn.calls.values() if self._lacks_result(block)]

    def _lacks_result(self, block: CallBlock) -> bool:
        return block.result is None and block not in self.excused

    def _is_placeholder(self, result: Json) -> bool:
        return any(dialect.is_placeholder(result) for dialect in self._dialects)

    def _adopt(self, call_id: str, is_it: Callable[[Call], bool]) -> CallBlock | None:
        """A call known only from its pause can turn out to have another id once it is answered."""
        calls = self._context.turn.calls
        for stand_in, block in self._never_streamed.items():
            if calls.get(stand_in) is block and block.result is None and is_it(block.call):
                del self._never_streamed[stand_in]
                calls[call_id] = self._blocks[call_id] = calls.pop(stand_in)
                return block
        return None

    def _open(self, call: Call) -> CallBlock:
        turn = self._context.turn
        if outdated := turn.calls.get(call.id):
            turn.withdraw(outdated)
        block = self._blocks[call.id] = turn.calls[call.id] = self._make(call)
        return block


def _has_run_here(block: CallBlock) -> bool:
    """A UI action runs once per call id."""
    return isinstance(block, UIActionBlock) and block.result is not None
