"""A conversation as it streams: finished blocks scroll away, and only the rest is redrawn."""

import asyncio
import copy
from collections import deque
from functools import partial
from itertools import islice

from rich.console import Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import TextBlock
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.turn import Turn
from signoff.conversation import Conversation
from signoff.driver.status import Status
from signoff.errors import PluginError
from signoff.terminal.painter import Filtered, Painter
from signoff.terminal.paragraphs import Paragraphs

_SECONDS_PER_FRAME = 1 / 15
_MOST_LIVE_BLOCKS = 6


class Screen:
    def __init__(self, painter: Painter, conversation: Conversation, echo: bool = False) -> None:
        """`echo` also shows the user's messages, for when nobody typed them."""
        self._echoed: set[Turn] | None = set() if echo else None
        self._painter, self._conversation = painter, conversation
        self._queue: deque[Block] = deque()
        self._waiting: dict[InteractiveBlock, None] = {}
        self._printed: dict[Block, object] = {}
        """How each block looked when it was printed."""
        self._paragraphs, self._pieces_read = Paragraphs(), 0
        self._warnings_shown: set[str] = set()
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._spinner = Spinner("dots", style="cyan")
        conversation.subscribe(self._hear)

    def _hear(self, news: Block | Status) -> None:
        if isinstance(news, InteractiveBlock):  # drawn once decided; a card comes first
            self._waiting[news] = None
            news.subscribe(partial(self._reprint_if_changed, news))
        elif isinstance(news, Block):
            self._queue.append(news)
            if not isinstance(news, TextBlock):
                news.subscribe(partial(self._reprint_if_changed, news))
        elif news is Status.STREAMING:
            self._queue += self._waiting
            self._waiting = {}
            self._start()
        else:
            self._stop(ended=news is not Status.AWAITING_INPUT)

    def _start(self) -> None:
        turn = self._conversation.context.turn
        if self._echoed is not None and turn not in self._echoed:
            self._echoed.add(turn)
            self._painter.say(f"> {turn.say}\n", "bold")
        if self._painter.is_terminal:
            self._live = Live(
                console=self._painter, auto_refresh=False, transient=True, vertical_overflow="crop"
            )
            self._live.start()
        self._frame()

    def _stop(self, ended: bool) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.update("")
            self._live.stop()
            self._live = None
        if ended:  # such as a client call that the server answered by itself
            self._queue += [b for b in self._waiting if isinstance(b, CallBlock) and b.result]
            self._waiting = {}
        self._print_finished(everything=True)
        for warning in self._conversation.context.turn.warnings:
            if warning not in self._warnings_shown:
                self._warnings_shown.add(warning)
                self._painter.say(f"warning: {warning}\n", "yellow")

    def _frame(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_SECONDS_PER_FRAME, self._frame)
        if self._live:
            self._live.update(self._spinner)  # or printing would draw the outdated tail again
        self._print_finished(everything=False)
        if self._live:
            pictures = map(self._picture, islice(self._queue, _MOST_LIVE_BLOCKS))
            try:
                self._live.update(Group(*map(Filtered, pictures), self._spinner), refresh=True)
            except Exception:  # a renderer's fault, which printing the block will report
                self._live.update(self._spinner, refresh=True)

    def _print_finished(self, everything: bool) -> None:
        while self._queue:
            block = self._queue[0]
            if block.withdrawn:
                pass
            elif isinstance(block, TextBlock):
                if not self._print_text(block, whole=everything or block.done):
                    return
            elif everything or self._can_scroll_away(block):
                self._printed[block] = _look(block)
                self._print(block)
            else:
                return
            self._queue.popleft()
            self._paragraphs, self._pieces_read = Paragraphs(), 0

    def _can_scroll_away(self, block: Block) -> bool:
        """A call stays in view for its result, until something needs the room."""
        subject = getattr(block, "inner", None) or block
        finished = subject.result is not None if isinstance(subject, CallBlock) else subject.done
        if finished or len(self._queue) > _MOST_LIVE_BLOCKS:
            return True
        return any(isinstance(later, TextBlock) and later.pieces for later in self._queue)

    def _print_text(self, block: TextBlock, whole: bool) -> bool:
        fresh = "".join(block.pieces[self._pieces_read :])
        self._pieces_read = len(block.pieces)
        text = self._paragraphs.tail + fresh if whole else self._paragraphs.add(fresh)
        if text.strip():
            self._print(_saying(block, text))
        if whole:  # a snapshot can still correct it
            self._printed[block] = _look(block)
            block.subscribe(partial(self._reprint_if_changed, block))
        return whole

    def _picture(self, block: Block) -> RenderableType:
        if isinstance(block, TextBlock):
            text = (
                self._paragraphs.tail if block is self._queue[0] else "".join(block.pieces[-200:])
            )
            block = _saying(block, text)
        return Group() if block.withdrawn else self._painter.picture(block)

    def _print(self, block: Block) -> None:
        try:
            self._painter.show(Group(self._painter.picture(block), Text()))
        except PluginError as error:
            self._conversation.context.turn.errors.append(error)
            self._painter.say(block.summary())

    def _reprint_if_changed(self, block: Block) -> None:
        if block in self._printed and self._printed[block] != _look(block):
            del self._printed[block]
            self._queue.append(block)


def _saying(block: TextBlock, text: str) -> TextBlock:
    part = copy.copy(block)
    part.pieces = [text]
    return part


def _look(block: Block) -> object:
    if isinstance(block, TextBlock | CallBlock | InteractiveBlock):
        return block.summary(), getattr(getattr(block, "inner", block), "result", None)
    return repr(
        [value for name, value in vars(block).items() if name not in ("done", "_subscribers")]
    )
