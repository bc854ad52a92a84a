"""Reading from the person. An answer is typed and then entered, so no single key decides."""

import asyncio
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NoReturn

from prompt_toolkit import PromptSession
from prompt_toolkit.formatted_text import AnyFormattedText, merge_formatted_text
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.keys import Keys

from signoff.errors import UnansweredError
from signoff.running.signals import STOP_SIGNALS, until_interrupted
from signoff.sanitize import visible

_QUIET_SECONDS = 0.4
_WORDS = {"y": "yes", "n": "no"}


class Keyboard:
    """The terminal's input. Use it inside `with keyboard.input.raw_mode()`."""

    def __init__(self) -> None:
        self.input = create_input()

    async def discard_early_keys(self) -> None:
        """Throw away what was typed before a new question could have been read."""
        clear_typeahead(self.input)
        while True:
            await asyncio.sleep(_QUIET_SECONDS)
            keys = [press.key for press in self.input.read_keys() + self.input.flush_keys()]
            if Keys.ControlC in keys:
                await _interrupt()
            if self.input.closed:
                _leave_unanswered()
            # Otherwise someone is still typing, and the end of "okay" would be read as a yes.
            if not keys:
                return

    async def answer(
        self,
        choices: Mapping[str, str],
        question: AnyFormattedText,
        bindings: KeyBindings | None = None,
    ) -> str:
        """Ask until one of the choices is entered, and give its key."""
        bindings = bindings or KeyBindings()
        bindings.add(Keys.BracketedPaste)(lambda _: None)  # pasted text answers nothing
        message = merge_formatted_text([question, [("bold", "? ")]])
        hint = "type a letter, then Enter"
        while True:
            typed = await self.line(message, bindings=bindings, hint=hint)
            if (key := _key_for(typed, choices)) is not None:
                return key
            hint = "not one of the answers"

    async def line(
        self,
        message: AnyFormattedText,
        default: str = "",
        bindings: KeyBindings | None = None,
        hint: str = "",
    ) -> str:
        """Read a line. It and its message are erased afterwards."""
        session: PromptSession[str] = PromptSession(
            message,
            input=self.input,
            key_bindings=bindings,
            placeholder=[("italic", hint)],
            erase_when_done=True,
            interrupt_exception=InterruptedError,
        )
        try:
            return await session.prompt_async(default=default, handle_sigint=False)
        except InterruptedError:
            await _interrupt()
        except EOFError:
            _leave_unanswered()


def _key_for(typed: str, choices: Mapping[str, str]) -> str | None:
    """The one choice that the text names: by its key, its label, or the label's first word."""
    typed = typed.strip().lower()
    by_key = [key for key in choices if typed in (key.lower(), _WORDS.get(key))]
    by_label = [
        key
        for key, label in choices.items()
        if typed in (label.lower(), label.lower().split(" ")[0])
    ]
    named = by_key or by_label
    return named[0] if typed and len(named) == 1 else None


def with_alt_enter() -> KeyBindings:
    """Key bindings in which Alt-Enter starts a new line."""
    bindings = KeyBindings()
    bindings.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    return bindings


async def confirm(question: str) -> bool:
    """Ask for a yes or a no. Ctrl-C and the end of input are no."""
    keyboard, choices, key = Keyboard(), {"y": "yes", "n": "no"}, "n"

    async def ask() -> None:
        nonlocal key
        with keyboard.input.raw_mode(), suppress(UnansweredError):
            await keyboard.discard_early_keys()
            key = await keyboard.answer(choices, f"{visible(question)}  y yes  n no\n")
            print(visible(question), choices[key], flush=True)

    await until_interrupted(ask(), *STOP_SIGNALS)
    return key == "y"


async def _interrupt() -> NoReturn:
    """Raise SIGINT and wait to be cancelled. In raw mode, Ctrl-C is only a key."""
    signal.raise_signal(signal.SIGINT)
    while True:
        await asyncio.sleep(1)


def _leave_unanswered() -> NoReturn:
    raise UnansweredError("the input ended before the answer, so nothing was sent")


@contextmanager
def silenced() -> Iterator[None]:
    """Keep keys typed ahead from being echoed into the streaming reply."""
    if sys.platform == "win32":
        yield  # its console echoes keys only while a program reads them
    else:
        import termios  # prompt_toolkit's raw mode would also turn Ctrl-C into a key

        mode = termios.tcgetattr(sys.stdin)
        without_echo = [*mode[:3], mode[3] & ~termios.ECHO, *mode[4:]]
        termios.tcsetattr(sys.stdin, termios.TCSANOW, without_echo)
        try:
            yield
        finally:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
