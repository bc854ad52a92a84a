"""The work of `signoff chat`: open a conversation, then run the chat line or send one message."""

import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from signoff.commands.conversation_job import ConversationJob, show_notes
from signoff.commands.flags import person_is_there
from signoff.errors import UsageError
from signoff.files import check_writable
from signoff.plugins.loader import PluginLoader
from signoff.running.session import Session
from signoff.scenario.chatting import chat_setup
from signoff.scenario.sources import Options
from signoff.terminal.chat_session import ChatSession


def check_flags(message: str | None, save: Path | None, park: Path | None) -> None:
    """Refuse a chat that nobody could type into, or that could not be saved."""
    if message is None and not person_is_there():
        raise UsageError("chat needs a terminal and no CI variable. Elsewhere, use -m TEXT")
    if save is None:
        return
    check_writable(save)
    # The chat line asks before it overwrites a file, but -m has no chance to.
    would_overwrite = message is not None and save.exists()
    is_the_parked_file = park is not None and park.resolve() == save.resolve()
    if would_overwrite or is_the_parked_file:
        raise UsageError(f"{save} exists, and is not overwritten. Choose another name")


async def run_chat(
    job: ConversationJob,
    options: Options,
    message: str | None,
    save: Path | None,
    park: Path | None,
) -> int:
    """Hold the conversation, and return the exit code."""
    async with _open_chat(options, save, park) as chat:
        if message is None:
            from signoff.terminal.chat import ChatLoop

            await ChatLoop(chat).run()
            return await chat.finish()
        exit_code = await job.play(chat, [partial(chat.run.conversation.send, message)])
        if save and exit_code == 0:
            chat.save(save)
        return exit_code


@asynccontextmanager
async def _open_chat(
    options: Options, save: Path | None, park: Path | None
) -> AsyncIterator[ChatSession]:
    attended = person_is_there()
    async with AsyncExitStack() as stack:
        loader = await stack.enter_async_context(PluginLoader())
        scenario, sources, notes = await chat_setup(options, loader, attended)
        if not scenario.url:
            raise UsageError("give the agent's URL, or `demo` for the built-in one")
        show_notes(notes)
        session = await stack.enter_async_context(Session(options, watched=sys.stdout.isatty()))
        parked = None
        if park:
            from signoff.parking import parked_run

            parking = parked_run.park(park, session, scenario, sources)
            parked = await stack.enter_async_context(parking)
        async with ChatSession(session, scenario, sources, save, attended, parked) as chat:
            yield chat
