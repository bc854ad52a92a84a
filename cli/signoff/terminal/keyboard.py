"""Reading single keys, so that only a deliberate one counts."""

import asyncio
import signal
import sys
import termios
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from signoff.errors import UnansweredError
from signoff.running.signals import until_interrupted
from signoff.sanitize import visible

_LULL_SECONDS = 0.25
"""Before a card, so that a key meant for the last one cannot land on it."""
_GAP_SECONDS = 0.4
"""Longer than the gap between two keys of someone who is typing."""
_WEIGHTY_KEYS = ("y", "a", "d")


class Keyboard:
    def __init__(self) -> None:
        self.input = create_input()
        self._pressed: deque[KeyPress] = deque()
        self._is_typing = False

    async def settle(self) -> None:
        """Throw away what was typed ahead, and wait for whoever is still typing."""
        clear_typeahead(self.input)
        while await self._next(_GAP_SECONDS if self._is_typing else _LULL_SECONDS):
            self._is_typing = True
        self._is_typing = False

    def distrust_pending(self) -> None:
        """Call just before showing a question: the keys pressed until now do not answer it."""
        self._pressed += self.input.read_keys()
        self._is_typing = bool(self._pressed)

    async def choose(self, keys: Collection[str]) -> str:
        """Wait for one of the keys. A weighty one counts only on its own, not inside a word."""
        while True:
            if self._is_typing:
                await self.settle()
            press = await self._next(None)
            assert press is not None, "it waits without a time limit"
            key = press.key.value if isinstance(press.key, Keys) else press.key.lower()
            if key in keys and (key not in _WEIGHTY_KEYS or await self._stands_alone(key)):
                return key
            self._is_typing = len(key) == 1 or press.key == Keys.Escape

    def hand_over(self) -> None:
        """Give the keys that came with the last one to the line editor that is about to start."""
        store_typeahead(self.input, [] if self._is_typing else list(self._pressed))
        self._pressed.clear()

    async def _stands_alone(self, key: str) -> bool:
        """Enter may follow it, and so may the same key again. Anything else takes it back."""
        while following := await self._next(_GAP_SECONDS):
            if following.data.lower() != key:
                return following.data in ("\r", "\n")
        return True

    async def _next(self, seconds: float | None) -> KeyPress | None:
        ready = asyncio.Event()
        with self.input.attach(ready.set), suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self._pressed:
                    await ready.wait()
                    ready.clear()
                    self._pressed += self.input.read_keys()
                    if self.input.closed:
                        leave_unanswered()
        if not self._pressed:
            self.input.flush_keys()  # half an escape sequence must not swallow the next key
            return None
        press = self._pressed.popleft()
        if press.key == Keys.ControlC:
            await interrupt()
        if press.key == Keys.ControlD and seconds is None:
            leave_unanswered()
        return press


async def confirm(question: str) -> bool:
    """Only `y` is yes. Ctrl-C and the end of input are no."""
    keyboard, answers = Keyboard(), []

    async def ask() -> None:
        with keyboard.input.raw_mode(), suppress(UnansweredError):
            await keyboard.settle()
            print(f"{visible(question)}  y yes  n no", flush=True)
            answers.append(await keyboard.choose(["y", "n"]))

    await until_interrupted(ask())
    return answers == ["y"]


async def interrupt() -> NoReturn:
    """In raw mode Ctrl-C is a key. Make it the signal again, and wait to be cancelled."""
    signal.raise_signal(signal.SIGINT)
    while True:
        await asyncio.sleep(1)


def leave_unanswered() -> NoReturn:
    raise UnansweredError("the input ended before the answer, so nothing was sent")


@contextmanager
def silenced() -> Iterator[None]:
    """Keep keys typed ahead from being echoed into the streaming reply."""
    mode = termios.tcgetattr(sys.stdin)
    termios.tcsetattr(sys.stdin, termios.TCSANOW, [*mode[:3], mode[3] & ~termios.ECHO, *mode[4:]])
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
