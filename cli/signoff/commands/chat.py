"""`signoff chat`: its flags. The work is in `chat_job`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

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
    from signoff.commands.chat_job import check_flags, run_chat
    from signoff.commands.conversation_job import conversation_job
    from signoff.scenario.sources import Options

    if json and message is None:
        raise UsageError("--json goes with -m TEXT")
    with conversation_job(json, inputs=[park, save, policy, config, log]) as job:
        check_flags(message, save, park)
        settings = flags.settings(
            url, headers, plugins, dialect, timeout, agent=agent, thread_id=thread, log=log
        )
        options = Options.load(settings, config, policy, auto)
        job.run(run_chat(job, options, message, save, park))
    raise Exit(job.exit_code)
