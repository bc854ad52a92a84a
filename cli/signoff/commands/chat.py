"""`signoff chat`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from signoff.commands import flags
from signoff.commands.flags import option
from signoff.commands.help import Heading
from signoff.errors import UsageError


def chat(
    url: Annotated[
        str | None,
        Argument(
            metavar="URL", help="The agent's endpoint, or `demo`. Default: the url in signoff.yaml."
        ),
    ] = None,
    message: flags.Message = None,
    save: Annotated[
        Path | None,
        option(Heading.CONVERSATION, metavar="FILE", help="Write the conversation as a scenario."),
    ] = None,
    park: Annotated[
        Path | None,
        option(
            Heading.CONVERSATION,
            metavar="FILE",
            help="Keep the conversation, for `signoff resume`.",
        ),
    ] = None,
    thread: Annotated[
        str | None,
        option(Heading.CONVERSATION, metavar="ID", help="Continue a thread that the server holds."),
    ] = None,
    agent: flags.Agent = None,
    headers: flags.Headers = None,
    plugins: flags.Plugins = None,
    policy: flags.Policy = None,
    auto: flags.Auto = None,
    dialect: flags.Dialect = None,
    config: flags.Config = None,
    timeout: flags.Timeout = None,
    log: flags.LogFile = None,
    json: flags.JsonFile = None,
) -> None:
    """Talk to an agent, and answer its approvals by hand."""
    from contextlib import AsyncExitStack
    from functools import partial

    from signoff.commands.chat_job import converse, play_and_report, show_notes
    from signoff.files import check_writable
    from signoff.plugins.loader import PluginLoader
    from signoff.results.model import Report
    from signoff.running.session import Session
    from signoff.scenario.chatting import chat_setup
    from signoff.scenario.sources import Options
    from signoff.terminal.chat_session import ChatSession

    if json and message is None:
        raise UsageError("--json goes with -m TEXT")

    async def work(report: Report) -> int:
        attended = flags.person_is_there()
        if message is None and not attended:
            raise UsageError("chat needs a terminal and no CI variable. Elsewhere, use -m TEXT")
        if save:
            check_writable(save)
            if (message is not None and save.exists()) or (
                park and park.resolve() == save.resolve()
            ):
                raise UsageError(f"{save} exists, and is not overwritten. Choose another name")
        given = flags.settings(
            url, headers, plugins, dialect, timeout, agent=agent, thread_id=thread, log=log
        )
        options = Options.load(given, config, policy, auto)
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
            chat_session = ChatSession(session, scenario, sources, save, attended, parked)
            await stack.enter_async_context(chat_session)
            if message is None:
                from signoff.terminal.chat import Chat

                await Chat(chat_session).run()
                return await chat_session.finish()
            send = partial(chat_session.run.conversation.send, message)
            exit_code = await play_and_report(chat_session, [send], report)
            if save and exit_code == 0:
                chat_session.save(save)
            return exit_code

    converse(work, json, [park, save, policy, config, Path(log) if log else None])
