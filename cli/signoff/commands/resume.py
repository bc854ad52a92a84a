"""`signoff resume`: its flags. The work is in `resume_job`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from signoff.commands import flags
from signoff.commands.flags import option
from signoff.commands.help import Heading


def resume(
    file: Annotated[Path, Argument(metavar="FILE", help="A file that `chat --park` wrote.")],
    approve: Annotated[
        list[str] | None,
        option(Heading.ANSWERS, metavar="ID", help="Approve this pause. Can be repeated."),
    ] = None,
    reject: Annotated[
        list[str] | None,
        option(Heading.ANSWERS, metavar="ID", help="Reject this pause. Can be repeated."),
    ] = None,
    cancel: Annotated[
        list[str] | None,
        option(Heading.ANSWERS, metavar="ID", help="Cancel this pause. Can be repeated."),
    ] = None,
    reason: Annotated[
        str | None,
        option(Heading.ANSWERS, metavar="TEXT", help="The reason to give with --reject."),
    ] = None,
    message: flags.Message = None,
    resend: Annotated[
        bool,
        option(
            Heading.ANSWERS,
            "--resend",
            help="Repeat a request that got no complete response. Its tool may run twice.",
        ),
    ] = False,
    headers: flags.Headers = None,
    policy: flags.Policy = None,
    auto: flags.Auto = None,
    config: flags.Config = None,
    timeout: flags.Timeout = None,
    log: flags.LogFile = None,
    json: flags.JsonFile = None,
) -> None:
    """Answer a parked conversation's pauses, and continue it."""
    from signoff.commands.conversation_job import conversation_job
    from signoff.commands.resume_job import read_answers, run_resume
    from signoff.parking.parked_run import resumed

    with conversation_job(json, inputs=[file, policy, config, log]) as job:
        answers = read_answers(approve or (), reject or (), cancel or (), reason)
        settings = flags.settings(headers=headers, timeout=timeout, log=log)
        attended = flags.person_is_there()
        is_scripted = bool(answers or json) or message is not None
        work = run_resume(
            job,
            resumed(file, settings, config, policy, auto, attended),
            answers,
            message=message,
            resend=resend,
            attended=attended,
            opens_chat_line=attended and not is_scripted,
        )
        job.run(work)
    raise Exit(job.exit_code)
