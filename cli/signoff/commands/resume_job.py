"""The work of `signoff resume`: give a parked conversation its answers, and continue it."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial

from signoff.commands.conversation_job import ConversationJob, show_notes
from signoff.core.decision import PERSON, Decision
from signoff.errors import UsageError
from signoff.parking.parked_run import ParkedRun
from signoff.terminal.chat_session import ChatSession, TurnStep

Answers = list[tuple[str, Decision]]
"""The id of each pause that the command line answers, with its decision."""


def read_answers(
    approve: Sequence[str], reject: Sequence[str], cancel: Sequence[str], reason: str | None
) -> Answers:
    if reason is not None and not reject:
        raise UsageError("--reason goes with --reject ID")
    answers = [(pause_id, Decision("approved", by=PERSON)) for pause_id in approve]
    answers += [(pause_id, Decision("rejected", reason, by=PERSON)) for pause_id in reject]
    answers += [(pause_id, Decision("cancelled", by=PERSON)) for pause_id in cancel]
    return answers


async def run_resume(
    job: ConversationJob,
    conversation: AbstractAsyncContextManager[ParkedRun],
    answers: Answers,
    *,
    message: str | None,
    resend: bool,
    attended: bool,
    opens_chat_line: bool,
) -> int:
    """Open the parked conversation and continue it, and return the exit code."""
    async with conversation as parked:
        show_notes(parked.notes)
        steps = _apply_answers(parked, answers, resend)
        run = parked.run
        chat = ChatSession(parked.session, run.scenario, parked.sources, None, attended, parked)
        if opens_chat_line:
            from signoff.terminal.chat import ChatLoop
            from signoff.terminal.person import recap

            recap(run)
            await ChatLoop(chat, *steps).run()
            return await chat.finish()
        if message is not None:
            steps.append(partial(run.conversation.send, message))
        if not steps:
            show_notes([f"Nothing waits in {parked.path}."])
        return await job.play(chat, steps)


def _apply_answers(parked: ParkedRun, answers: Answers, resend: bool) -> list[TurnStep]:
    """Put the answers on their pauses. Returns the step that continues the open turn, if any."""
    parked.check_resending(resend, answers)
    driver, conversation = parked.run.driver, parked.run.conversation
    if resend and driver.failed_request:
        if answers and not parked.journal.parked.unconfirmed:
            raise UsageError("no answer was sent, and nothing waits for one")
        return [conversation.retry]
    for pause_id, decision in answers:
        parked.decide(pause_id, decision)
    if driver.failed_request:
        show_notes(["The last message got no whole reply. --resend sends it again."])
    return [conversation.go_on] if driver.is_paused else []
