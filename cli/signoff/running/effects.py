"""Reading the `effects` list, from its URL or its command."""

import asyncio
from contextlib import suppress

from signoff.errors import SetupError, TransportError
from signoff.running.shell import Shell
from signoff.scenario.plans import Command
from signoff.scenario.resolve import Scenario
from signoff.transport import ForwardingTransport, Transport
from signoff.values import Json, brief, parse


class EffectsTransport(ForwardingTransport):
    """A live transport that gives each reading the scenario's `timeout`."""

    def __init__(self, live: Transport, scenario: Scenario, shell: Shell) -> None:
        super().__init__(live)
        self._effects, self._timeout, self._shell = scenario.effects, scenario.setup.timeout, shell

    async def read_effects(self, thread_id: str) -> list[Json]:
        if isinstance(self._effects, Command):
            return await self._from_command(self._effects)
        try:
            async with asyncio.timeout(self._timeout):
                return await self.inner.read_effects(thread_id)
        except TimeoutError:
            message = f"the `effects` URL did not answer within {self._timeout:g} s"
            raise TransportError(message) from None

    async def _from_command(self, command: Command) -> list[Json]:
        finished = await self._shell.run(command)
        if finished.status:
            raise SetupError(finished.failure(command), command.place)
        with suppress(ValueError):
            if isinstance(entries := parse(finished.output or "[]"), list):
                return entries
        message = f"the `effects` command must print a JSON list, not {brief(finished.output)}"
        raise SetupError(message, command.place)
