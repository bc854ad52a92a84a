"""The chat line: reads messages and slash commands from the person at the terminal."""

import os
import re
from functools import partial
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.shortcuts import CompleteStyle

from signoff.attachments import Attachment
from signoff.errors import TransportError, UsageError, did_you_mean
from signoff.scenario.resolve import check_header
from signoff.terminal.chat_session import ChatSession, TurnStep
from signoff.terminal.keyboard import confirm, silenced, with_alt_enter
from signoff.terminal.painter import Painter
from signoff.values import dump

_COMMANDS = {
    "/help": "show this",
    "/state": "show the state that is shared with the agent",
    "/attach": "send a file with the next message: /attach FILE",
    "/save": "write the conversation as a scenario: /save FILE",
    "/new": "start a new conversation",
    "/header": "set a header, such as a new token: /header NAME",
    "/retry": "take up the open pause or the failed request",
    "/quit": "leave (or Ctrl-D)",
}
_KEYS = "Alt-Enter starts a new line. Ctrl-C stops a reply. Begin with // to send a leading /."


class _History(InMemoryHistory):
    """The lines that the up arrow brings back."""

    def append_string(self, string: str) -> None:
        # This also keeps out the value of a `/header` that was misspelt.
        if not re.match(r"\s*/(header|\w+ .*:)", string):
            super().append_string(string)


class ChatLoop:
    """Reads a line, sends it or runs it as a command, and repeats until the person leaves."""

    def __init__(self, session: ChatSession, first: TurnStep | None = None) -> None:
        """`first` takes up a turn that is open already."""
        self._session, self._first = session, first
        self._attached: list[Path] = []
        self._prompt: PromptSession[str] = PromptSession(
            key_bindings=with_alt_enter(),
            history=_History(),
            completer=WordCompleter(list(_COMMANDS), sentence=True),
            complete_style=CompleteStyle.READLINE_LIKE,
            complete_while_typing=False,
            interrupt_exception=InterruptedError,
        )

    @property
    def _painter(self) -> Painter:
        return self._session.painter

    async def run(self) -> None:
        self._painter.say(f"{self._session.run.scenario.url} · /help for commands\n", "dim")
        if self._first:
            await self._play(self._first)
        while (text := await self._read_line()) not in (None, "/quit", "/exit"):
            try:
                await self._handle_line(text or "")
            except UsageError as error:
                self._painter.say(f"error: {error}\n", "red")
        await self._save_on_leaving()

    async def _read_line(self) -> str | None:
        """The next line: empty after Ctrl-C, and None after Ctrl-D."""
        accent = self._session.run.conversation.context.accent
        marker: StyleAndTextTuples = [
            (f"bold bg:{accent}" if accent else "bold ansicyan", ">"),
            ("", " "),
        ]
        try:
            return (await self._prompt.prompt_async(marker, handle_sigint=False)).strip()
        except InterruptedError:
            return ""
        except EOFError:
            return None

    async def _handle_line(self, text: str) -> None:
        command, _, argument = text.partition(" ")
        conversation = self._session.run.conversation
        match command:
            case "":
                pass
            case "/help":
                lines = [f"{name:<8} {summary}" for name, summary in _COMMANDS.items()]
                self._painter.say("\n".join([*lines, _KEYS, ""]))
            case "/state":
                state = self._painter.redactor.value(conversation.state)
                self._painter.say(f"{dump(state, indent=2).decode()}\n")
            case "/attach":
                self._attach(argument)
            case "/save":
                path = _parse_path(argument) or self._session.save_to
                await self._save(path or await self._ask_for_file())
            case "/new":
                await self._save_on_leaving()
                await self._session.restart()
                self._attached = []
                self._painter.say("A new conversation.\n", "dim")
            case "/header":
                await self._set_header(argument)
            case "/retry":
                await self._retry()
            case _ if command.startswith("/") and command[1:].isalpha():
                hint = did_you_mean(command, _COMMANDS) or "; /help lists them"
                self._painter.say(f"There is no command {command}{hint}\n", "red")
            case _ if conversation.is_open:
                self._say_turn_is_open()
            case _:
                message = text[1:] if text.startswith("//") else text
                attached, self._attached = self._attached, []
                await self._play(partial(conversation.send, message, attached))

    def _attach(self, typed: str) -> None:
        path = _parse_path(
            typed.strip().strip("'\"")
        )  # a terminal quotes a file that is dropped on it
        if path is None:
            raise UsageError("give the file's name, as in /attach receipt.png")
        label = Attachment.of(path).label
        self._attached.append(path)
        self._painter.say(f"Your next message will have {label}.\n", "dim")

    async def _set_header(self, typed: str) -> None:
        name, _, value = (part.strip() for part in typed.partition(":"))
        if not name or " " in name:
            raise UsageError("give the header's name, as in /header Authorization")
        value = value or await _ask_line(f"{name}: ", is_password=True)
        if not value:
            raise UsageError(f"no value was given, so {name} stays as it was")
        check_header(name, value)
        run = self._session.run
        run.redactor.add_headers({name: value})
        run.scenario.headers[name.lower()] = value
        self._painter.say(f"{name} is set for the rest of this chat.\n", "dim")

    async def _retry(self) -> None:
        conversation = self._session.run.conversation
        if note := conversation.in_flight_note():
            self._painter.say(f"{note} Sending it again can run it a second time.", "yellow")
            if not await confirm("Send it again?"):
                return
        await self._play(conversation.retry)

    async def _play(self, turn: TurnStep) -> None:
        self._painter.line()
        with silenced():
            exit_code = await self._session.play(turn)
        path = self._session.save_to
        if exit_code == 0 and path and self._session.may_write(path):
            self._session.save(path, quietly=True)  # now, since a terminal can close at any time
        conversation = self._session.run.conversation
        errors = conversation.context.turn.errors
        refusals = [e.status for e in errors if isinstance(e, TransportError) and e.was_refused]
        if 401 in refusals or 403 in refusals:
            self._painter.say("To give a new token: /header Authorization", "yellow")
        if conversation.is_open or refusals:
            self._say_turn_is_open()

    def _say_turn_is_open(self) -> None:
        other = "/quit leaves it for later" if self._session.parked else "/new starts over"
        self._painter.say(f"The turn is still open: /retry takes it up, {other}.\n", "yellow")

    async def _save_on_leaving(self) -> None:
        if self._session.run.conversation.turns:
            await self._save(self._session.save_to)

    async def _save(self, path: Path | None) -> None:
        """Save there, or under another name if the person will not overwrite that file."""
        while path:
            if self._session.may_write(path) or await confirm(f"Overwrite {path}?"):
                self._session.save(path)
                return
            path = await self._ask_for_file()

    async def _ask_for_file(self) -> Path | None:
        return _parse_path(await _ask_line("Save as (Enter for nowhere): "))


async def _ask_line(label: str, is_password: bool = False) -> str:
    """Read one line that no history keeps. Ctrl-C and Ctrl-D give an empty one."""
    session: PromptSession[str] = PromptSession(interrupt_exception=EOFError)
    try:
        return (await session.prompt_async(label, is_password=is_password)).strip()
    except EOFError:
        return ""


def _parse_path(typed: str) -> Path | None:
    # Path.expanduser raises for a name such as ~draft.yaml.
    return Path(os.path.expanduser(typed.strip())) if typed.strip() else None  # noqa: PTH111
