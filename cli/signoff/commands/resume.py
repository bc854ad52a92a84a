"""`signoff pending` and `signoff resume`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from signoff.commands import flags
from signoff.commands.flags import option
from signoff.commands.help import Heading
from signoff.errors import UsageError


def pending(
    paths: Annotated[list[Path], Argument(metavar="PATH", help="Parked files, or folders.")],
    json: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the list as JSON; - for stdout.")
    ] = None,
) -> None:
    """List the pauses that wait in parked conversations."""
    from signoff.files import write_atomically
    from signoff.parking.pending import one_line, parked_files, read_json, waiting_in
    from signoff.sanitize import for_log
    from signoff.values import dump

    entries, lines, has_failed = [], [], False
    for file in parked_files(paths):
        try:
            stored = read_json(file)
        except UsageError as error:  # one bad file must not hide what waits in the others
            print(for_log(str(error)), file=sys.stderr)
            has_failed = True
            continue
        if waiting := waiting_in(file, stored):
            entries += waiting
            lines.append(f"{file}, since {waiting[0].get('since')}")
            lines += [f"  {one_line(entry)}" for entry in waiting]
        elif stored.get("unconfirmed"):
            lines.append(
                f"{file}: an answer may have been sent, and its response has not ended well"
            )
    text = dump({"version": 1, "pending": entries}, indent=2).decode() + "\n"
    to_stdout = str(json) == "-"
    print(for_log("\n".join(lines) or "Nothing waits."), file=sys.stderr if to_stdout else None)
    if to_stdout:
        sys.stdout.write(text)
    elif json:
        from signoff.scenario.recognition import is_input

        if is_input(json):
            raise UsageError(f"--json {json}: it holds a conversation, a log or a scenario")
        write_atomically(json, text)
    raise Exit(UsageError.exit_code if has_failed else 0)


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
    from collections.abc import Awaitable, Callable
    from functools import partial

    from signoff.commands.chat_job import converse, play_and_report, show_notes
    from signoff.core.decision import PERSON, Decision
    from signoff.parking.parked_run import resumed
    from signoff.results.model import Report
    from signoff.terminal.chat_session import ChatSession

    answers = [
        *((each, Decision("approved", by=PERSON)) for each in approve or ()),
        *((each, Decision("rejected", reason, by=PERSON)) for each in reject or ()),
        *((each, Decision("cancelled", by=PERSON)) for each in cancel or ()),
    ]

    async def work(report: Report) -> int:
        if reason is not None and not reject:
            raise UsageError("--reason goes with --reject ID")
        attended, given = (
            flags.person_is_there(),
            flags.settings(headers=headers, timeout=timeout, log=log),
        )
        async with resumed(file, given, config, policy, auto, attended) as parked:
            show_notes(parked.notes)
            parked.check_resending(resend, answers)
            run, steps = parked.run, list[Callable[[], Awaitable[object]]]()
            if resend and run.driver.failed_request:
                if answers and not parked.keeper.parked.unconfirmed:
                    raise UsageError("no answer was sent, and nothing waits for one")
                steps.append(run.conversation.retry)
            else:
                for pause_id, decision in answers:
                    parked.decide(pause_id, decision)
                steps += [run.conversation.go_on] if run.driver.is_paused else []
                if run.driver.failed_request:
                    show_notes(["The last message got no whole reply. --resend sends it again."])
            chat = ChatSession(parked.session, run.scenario, parked.sources, None, attended, parked)
            if attended and not (answers or json) and message is None:
                from signoff.terminal.chat import Chat
                from signoff.terminal.person import recap

                recap(run)
                await Chat(chat, *steps).run()
                return await chat.finish()
            if message is not None:
                steps.append(partial(run.conversation.send, message))
            if not steps:
                show_notes([f"Nothing waits in {file}."])
            return await play_and_report(chat, steps, report)

    converse(work, json, [file, policy, config, Path(log) if log else None])
