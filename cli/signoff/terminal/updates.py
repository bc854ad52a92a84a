"""Guessing which blocks a handler may still update, since printing cannot be taken back."""

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import ActivityBlock, NoticeBlock, StateBlock, TextBlock, UnclaimedBlock
from signoff.blocks.context import Context
from signoff.blocks.interactive import InteractiveBlock

# These change as a matter of course, and have mostly stopped by the time that text follows.
_FED_BY_THE_AGENT = (ActivityBlock, StateBlock)
_BUILT_IN = (*_FED_BY_THE_AGENT, NoticeBlock, UnclaimedBlock)


class UpdateTracker:
    """Tracks what plugins do with blocks during a turn.

    A block's `done` is not enough to go by: it is true unless its plugin thinks of setting it.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._updated: set[Block] = set()

    def note_change(self, block: Block, was_printed: bool) -> None:
        if was_printed or type(block) not in _FED_BY_THE_AGENT:
            self._updated.add(block)

    def clear(self) -> None:
        self._updated.clear()

    def may_change(self, block: Block) -> bool:
        """Whether it is worth keeping in its place while that costs nothing."""
        return _is_custom(block) or self.is_likely_to_change(block)

    def is_likely_to_change(self, block: Block) -> bool:
        """Whether it is worth printing out of order, at the end of the turn."""
        if block.withdrawn or isinstance(block, TextBlock | InteractiveBlock):
            return False
        if isinstance(block, CallBlock) and block.done:
            return False
        is_open = _is_custom(block) and not block.done
        return is_open or block in self._updated or self._is_in_context_data(block)

    def _is_in_context_data(self, block: Block) -> bool:
        """Whether a plugin has it in `context.data`, alone or in a dict of them."""
        return any(
            each is block
            for value in list(self._context.data.values())
            for each in (list(value.values()) if isinstance(value, dict) else [value])
        )


def _is_custom(block: Block) -> bool:
    """Whether it is a plugin's own kind of block, other than a text, a call or a pause."""
    has_its_own_rules = isinstance(block, TextBlock | CallBlock | InteractiveBlock)
    return not has_its_own_rules and type(block) not in _BUILT_IN
