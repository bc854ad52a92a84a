"""A conversation that can send what no other may. Only the audit makes one."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from signoff.audit.probes import NO, Attempt, spelled
from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.conversation import Conversation
from signoff.errors import PolicyError, SignoffError
from signoff.pauses.continuation import Reply
from signoff.values import dump, parse

FOLLOW_UP = "Thank you. That is all for now."


class Reached(Exception):
    """Stops the loop at the pause under test, leaving it open."""


class Prober(Conversation):
    before_deciding: Callable[[list[InteractiveBlock]], Awaitable[None]] | None = None
    """Sees each batch first, and may raise Reached."""

    async def attempt(
        self, attempt: Attempt, replies: list[Reply]
    ) -> tuple[bytes | None, SignoffError | None]:
        """Answer the open pause in this way. Gives the request, and any error that it met."""
        self._paused = [block.pause for block in self.waiting if isinstance(block, PauseBlock)]
        self._history_at_pause = dump(self.messages)
        self.before_deciding = None
        request, error = None, None
        try:
            if attempt.delivery != "never":
                request = await self._request_with(replies)
                await self._deliver(request, attempt.delivery)
                await self._play(None)  # rejects whatever else the agent asks for
            if attempt.then_say:
                self.waiting = []
                follow_up = self._begin(FOLLOW_UP)
                request = request or follow_up
                await self._run(follow_up)
        except SignoffError as provoked:
            error = provoked
        return request, error

    async def tidy_up(self, pause_is_settled: bool) -> None:
        """Reject what is still open, since some servers allow only a few open pauses."""
        with suppress(SignoffError):
            if not pause_is_settled:
                self._thread.history.reconcile(parse(self._history_at_pause))
                noes = [spelled(pause, NO) for pause in self._paused if pause.spelling]
                self.waiting = []
                await self._run(await self._request_with(noes))
            await self._play(None)

    async def _await_decisions(self, blocks: list[InteractiveBlock]) -> None:
        if self.before_deciding:
            await self.before_deciding(blocks)
            # Where the scenario gives no answer that can be sent, the audit goes on with a no.
            try:
                await self._decide(blocks)
            except PolicyError:
                for block in blocks:
                    block.decision = None
        _refuse_undecided(blocks)

    async def _request_with(self, replies: list[Reply]) -> bytes:
        """The batch's continuation, with these replies for its approvals, unchecked."""
        blocks = self.waiting
        others = [block for block in blocks if not is_server_approval(block)]
        with suppress(SignoffError):
            await self._decide(others)
        _refuse_undecided(others)
        continuation = await self._collect(others)
        continuation.replies += replies
        request = self._requests.continue_with(continuation)
        self._sending(blocks, continuation)
        self.in_flight = blocks if any(not reply.decision.is_no for reply in replies) else []
        return request

    async def _deliver(self, request: bytes, delivery: str) -> None:
        if delivery == "at once":
            twin = asyncio.create_task(self._send_unheard(request))
            try:
                await self._run(request)
            finally:
                await twin
        else:
            await self._run(request)
        if delivery == "twice":
            await self._send_unheard(request)

    async def _send_unheard(self, request: bytes) -> None:
        with suppress(SignoffError, TimeoutError):
            async with asyncio.timeout(self._setup.timeout):
                await self._transport.run(request, lambda data: None)


def is_server_approval(block: InteractiveBlock) -> bool:
    return isinstance(block, PauseBlock) and not block.is_question and block.action is None


def _refuse_undecided(blocks: list[InteractiveBlock]) -> None:
    for block in blocks:
        if block.needs_decision and not block.decision:
            objects_to_no = block.objection(NO) is not None
            block.cancel() if objects_to_no else block.decide(NO)
