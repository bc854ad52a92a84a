"""`signoff chat`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from signoff.commands import flags
from signoff.errors import UsageError


def chat(
    url: Annotated[
        str | None, Argument(metavar="URL", help="The agent, or `demo`. Default: signoff.yaml's.")
    ] = None,
    message: Annotated[
        str | None, Option("--message", "-m", metavar="TEXT", help="Send one message and exit.")
    ] = None,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write the conversation as a scenario.")
    ] = None,
    thread: Annotated[
        str | None, Option(metavar="ID", help="Continue a thread that the server holds.")
    ] = None,
    agent: flags.Agent = None,
    headers: flags.Headers = None,
    plugins: flags.Plugins = None,
    policy: flags.Policy = None,
    auto: flags.Auto = None,
    dialect: flags.Dialect = None,
    config: flags.Config = None,
    timeout: flags.Timeout = None,
) -> None:
    """Talk to an agent, and answer its approvals by hand."""
    import asyncio
    from functools import partial

    from signoff.files import check_writable
    from signoff.running.session import Session
    from signoff.sanitize import for_log
    from signoff.scenario.chatting import chat_setup
    from signoff.scenario.sources import Options
    from signoff.terminal.chat_session import ChatSession

    attended = flags.person_is_there()
    if message is None and not attended:
        raise UsageError("chat needs a terminal and no CI variable. Elsewhere, use -m TEXT")
    if save:
        check_writable(save)
        if message is not None and save.exists():
            raise UsageError(f"{save} exists, and is not overwritten. Choose another name")
    given = flags.settings(url, headers, plugins, dialect, timeout, agent=agent, thread_id=thread)
    options = Options.load(given, config, policy, auto)
    scenario, sources, notes = chat_setup(options, attended)
    if not scenario.url:
        raise UsageError("give the agent's URL, or `demo` for the built-in one")
    for note in notes:
        print(for_log(note), file=sys.stderr)

    async def converse() -> int:
        async with Session(options, watched=sys.stdout.isatty()) as session:
            chat_session = ChatSession(session, scenario, sources, save, attended)
            if message is None:
                from signoff.terminal.chat import Chat

                await Chat(chat_session).run()
                return 0
            exit_code = await chat_session.play(
                partial(chat_session.run.conversation.send, message)
            )
            if save and exit_code == 0:
                chat_session.save(save)
            return exit_code

    raise Exit(asyncio.run(converse()))
