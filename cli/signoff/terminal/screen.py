"""The live view of a conversation: finished blocks scroll away, and the rest is redrawn."""

import asyncio
import copy
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import StateBlock, TextBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.conversation import Conversation
from signoff.driver.status import Status
from signoff.errors import PluginError
from signoff.terminal.markdown_stream import MarkdownStream
from signoff.terminal.painter import Painter, Sanitized
from signoff.terminal.updates import UpdateTracker
from signoff.terminal.waiting import A_PERSON, DeciderWaits

_SECONDS_PER_FRAME = 1 / 15
_MAX_LIVE_BLOCKS = 6
_SECONDS_HELD_IN_A_PIPE = 5


class Screen:
    """Prints a conversation's blocks in order, each when it can no longer change.

    A block that a plugin may update waits in the queue, and on a terminal is redrawn there. When
    the rest cannot wait for it any longer, it is set aside, below them, until the turn ends.
    """

    def __init__(self, painter: Painter, conversation: Conversation, echo: bool = False) -> None:
        """`echo` also shows the user's messages, for when nobody typed them."""
        self._echoed: set[Turn] | None = set() if echo else None
        self._painter, self._conversation = painter, conversation
        self._queue: deque[Block] = deque()
        self._held_since: float | None = None
        """Since when the first block of the queue has been kept there for updates."""
        self._aside: dict[Block, None] = {}
        """The blocks that were set aside, as an ordered set."""
        self._updates = UpdateTracker(conversation.context)
        self._waits = DeciderWaits(painter)
        self._undecided: dict[InteractiveBlock, None] = {}
        self._printed: dict[Block, object] = {}
        """How each block looked when it was printed."""
        self._markdown = MarkdownStream()
        self._pieces_read = 0
        """How much of the first block's text has gone into `_markdown`."""
        self._warnings_shown: set[str] = set()
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._spinner = Spinner("dots", style="cyan")
        conversation.subscribe(self._on_update)

    def _on_update(self, update: Block | Status) -> None:
        if isinstance(update, InteractiveBlock):  # drawn once decided; a card comes first
            self._undecided[update] = None
            update.subscribe(partial(self._on_asked, update))
            update.subscribe(partial(self._on_change, update))
        elif isinstance(update, Block):
            self._printed.pop(update, None)  # a handler may return its block of an earlier turn
            self._queue.append(update)
            if not isinstance(update, TextBlock):
                update.subscribe(partial(self._on_change, update))
        elif update is Status.STREAMING:
            self._queue += self._undecided
            self._undecided = {}
            self._on_streaming()
        elif update is Status.AWAITING_INPUT:
            self._on_pause()
        else:
            self._on_turn_end()

    def _on_streaming(self) -> None:
        self._stop_drawing()
        turn = self._conversation.context.turn
        if self._echoed is not None and turn not in self._echoed:
            self._echoed.add(turn)
            self._painter.say(f"> {turn.say}\n", "bold")
        self._streaming_frame()

    def _on_pause(self) -> None:
        self._stop_drawing()
        for block in [each for each in self._queue if self._updates.is_likely_to_change(each)]:
            self._set_aside(block)
        self._print_everything()
        self._paused_frame()

    def _on_turn_end(self) -> None:
        self._stop_drawing()
        # Such as a client call that the server answered by itself.
        self._queue += [b for b in self._undecided if isinstance(b, CallBlock) and b.result]
        self._queue += self._aside
        self._undecided, self._aside = {}, {}
        self._print_everything()
        self._updates.clear()

    def _on_asked(self, block: InteractiveBlock) -> None:
        self._waits.note_change(block)
        if block.waiting_for == A_PERSON:  # the card needs the screen, and they need to see all
            self._stop_drawing()
            self._queue += self._aside
            self._aside = {}
            self._print_everything()

    def _on_change(self, block: Block) -> None:
        is_outdated = block in self._printed and self._printed[block] != _fingerprint(block)
        if is_outdated or block not in self._printed:
            self._updates.note_change(block, was_printed=is_outdated)
        if is_outdated:
            del self._printed[block]
            self._queue.append(block)
        elif block in self._aside and not self._updates.is_likely_to_change(block):
            # Such as a call that now has its result.
            del self._aside[block]
            self._queue.append(block)

    def _streaming_frame(self) -> None:
        started = time.monotonic()
        try:
            if self._live:
                self._live.update(self._spinner)  # or printing would draw the outdated tail again
            self._print_finished(everything=False)
            self._draw(self._unfinished(), [self._spinner])
        finally:
            self._schedule(self._streaming_frame, started)

    def _paused_frame(self) -> None:
        started = time.monotonic()
        if not self._painter.is_terminal:
            self._waits.announce_once()
        elif (lines := self._waits.lines()) or self._aside:
            self._draw((), lines)
        else:
            self._stop_drawing()
        self._schedule(self._paused_frame, started)

    def _schedule(self, frame: Callable[[], None], last_started: float) -> None:
        """Plan the next frame: later after a slow one, so that most time goes to reading events."""
        seconds = max(_SECONDS_PER_FRAME, 2 * (time.monotonic() - last_started))
        self._timer = asyncio.get_running_loop().call_later(seconds, frame)

    def _draw(self, above: Iterable[Block], footer: Sequence[RenderableType]) -> None:
        """Redraw the part of a terminal that has not been printed for good."""
        if not self._painter.is_terminal:
            return
        if self._live is None:
            self._live = Live(
                console=self._painter, auto_refresh=False, transient=True, vertical_overflow="crop"
            )
            self._live.start()
        try:
            blocks = [*above, *self._latest_aside()]
            self._live.update(Group(self._pictures(blocks), *footer), refresh=True)
        except Exception:  # a renderer's fault, which printing the block will report
            self._live.update(Group(*footer), refresh=True)

    def _stop_drawing(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.update("")
            self._live.stop()
            self._live = None

    def _unfinished(self) -> Iterable[Block]:
        return self._queue if self._held_since else islice(self._queue, _MAX_LIVE_BLOCKS)

    def _latest_aside(self) -> list[Block]:
        return list(self._aside)[-_MAX_LIVE_BLOCKS:]

    def _print_everything(self) -> None:
        self._print_finished(everything=True)
        for warning in self._conversation.context.turn.warnings:
            if warning not in self._warnings_shown:
                self._warnings_shown.add(warning)
                self._painter.say(f"warning: {warning}\n", "yellow")

    def _print_finished(self, everything: bool) -> None:
        """Print from the front of the queue, up to the first block that has to wait."""
        while self._queue:
            block = self._queue[0]
            if block.withdrawn:
                pass
            elif isinstance(block, TextBlock):
                is_whole = everything or block.done
                self._print_text(block, is_whole)
                if not is_whole:
                    return
            elif not everything and self._keeps_its_place(block):
                return
            elif not everything and self._updates.is_likely_to_change(block):
                self._aside[block] = None
            else:
                self._printed[block] = _fingerprint(block)
                self._print(block)
            self._queue.popleft()
            self._markdown = MarkdownStream()
            self._pieces_read = 0
            self._held_since = None

    def _set_aside(self, block: Block) -> None:
        self._queue.remove(block)
        self._aside[block] = None
        self._held_since = None

    def _keeps_its_place(self, block: Block) -> bool:
        """Whether the first block still holds back all that follows it, as it may with room."""
        if not self._updates.may_change(block):
            self._held_since = None
            return not self._can_scroll_away(block)
        self._held_since = self._held_since or time.monotonic()
        if len(self._queue) == 1:
            return True
        if self._painter.is_terminal:
            return self._fits_the_terminal()
        return time.monotonic() - self._held_since < _SECONDS_HELD_IN_A_PIPE

    def _fits_the_terminal(self) -> bool:
        rows = self._painter.height - 2
        characters = sum(len(each.text) for each in self._queue if isinstance(each, TextBlock))
        if 2 * len(self._queue) > rows or characters > rows * self._painter.width:
            return False  # known without drawing it all
        try:
            blocks = [*self._queue, *self._latest_aside()]
            return self._painter.as_text(self._pictures(blocks)).count("\n") <= rows
        except PluginError:
            return False

    def _can_scroll_away(self, block: Block) -> bool:
        """Whether it can be printed. A call waits for its result, until the room is needed."""
        subject = getattr(block, "inner", None) or block
        finished = subject.result is not None if isinstance(subject, CallBlock) else subject.done
        if finished or len(self._queue) > _MAX_LIVE_BLOCKS:
            return True
        return any(isinstance(later, TextBlock) and later.pieces for later in self._queue)

    def _print_text(self, block: TextBlock, whole: bool) -> None:
        """Print the finished paragraphs of a text, or the whole rest of it."""
        fresh = "".join(block.pieces[self._pieces_read :])
        self._pieces_read = len(block.pieces)
        text = self._markdown.tail + fresh if whole else self._markdown.add(fresh)
        if text.strip():
            self._print(_with_text(block, text))
        if whole:  # a snapshot can still correct it
            self._printed[block] = _fingerprint(block)
            block.subscribe(partial(self._on_change, block))

    def _pictures(self, blocks: Iterable[Block]) -> RenderableType:
        """The blocks' drawings, spaced as they will be printed, so that nothing jumps then."""
        return Group(*(Group(self._picture(b), Text()) for b in blocks if not b.withdrawn))

    def _picture(self, block: Block) -> RenderableType:
        if isinstance(block, TextBlock) and block is self._queue[0]:
            block = _with_text(block, self._markdown.tail)
        elif isinstance(block, TextBlock) and not self._held_since:
            block = _with_text(block, "".join(block.pieces[-200:]))
        return Sanitized(self._painter.picture(block))

    def _print(self, block: Block) -> None:
        try:
            self._painter.show(Group(self._painter.picture(block), Text()))
        except PluginError as error:
            self._conversation.context.turn.errors.append(error)
            self._painter.say(block.summary())


def _with_text(block: TextBlock, text: str) -> TextBlock:
    part = copy.copy(block)
    part.pieces = [text]
    return part


def _fingerprint(block: Block) -> object:
    """A value that changes when the block would be drawn differently."""
    if isinstance(block, TextBlock | CallBlock | InteractiveBlock):
        return block.summary(), getattr(getattr(block, "inner", block), "result", None)
    # A state block's `_read_state` tells its states apart, without reading them.
    ignored = ("done", "_subscribers", "state" if isinstance(block, StateBlock) else "")
    return repr([value for name, value in vars(block).items() if name not in ignored])
