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
    from signoff.scenario.chatting import for_chat
    from signoff.scenario.resolve import resolve
    from signoff.scenario.sources import Options, inline
    from signoff.terminal.talk import Talk

    attended = flags.person_is_there()
    if message is None and not attended:
        raise UsageError("chat needs a terminal and no CI variable. Elsewhere, use -m TEXT")
    if save:
        check_writable(save)
        if message is not None and save.exists():
            raise UsageError(f"{save} exists, and is not overwritten. Choose another name")
    given = flags.settings(url, headers, plugins, dialect, timeout)
    options = for_chat(Options.load(given, config, policy, auto))
    scenario = resolve(inline("chat"), options)
    if not scenario.url:
        raise UsageError("give the agent's URL, or `demo` for the built-in one")

    async def converse() -> int:
        async with Session(options, watched=sys.stdout.isatty()) as session:
            talk = Talk(session, scenario, [options.flags, options.config], save, attended)
            if message is None:
                from signoff.terminal.chat import Chat

                await Chat(talk).run()
                return 0
            exit_code = await talk.play(partial(talk.line.conversation.send, message))
            if save and exit_code == 0:
                talk.save(save)
            return exit_code

    raise Exit(asyncio.run(converse()))
