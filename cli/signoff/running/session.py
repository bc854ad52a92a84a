"""Where a scenario's settings meet the network, the policy and the person."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, Self

from signoff.conversation import Conversation
from signoff.core.rules import Rules
from signoff.driver.deciders import Deciders
from signoff.driver.driver import Driver
from signoff.driver.policy import Policy
from signoff.errors import Place, SignoffError, UsageError
from signoff.plugins.held_open import HeldOpen
from signoff.redaction import Redactor
from signoff.running.conversation_hooks import ConversationHooks
from signoff.running.effects import EffectsTransport
from signoff.running.learning import LearningTransport
from signoff.running.shell import Finished, Shell
from signoff.scenario.plans import Command
from signoff.scenario.resolve import DEMO, Scenario, is_demo
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options
from signoff.transport import Transport

if TYPE_CHECKING:
    from signoff.transport.pool import Pool


class TransportFactory(Protocol):
    """Makes a conversation's transport. Recording, replay and the audit each have their own."""

    def __call__(
        self, scenario: Scenario, redactor: Redactor, live: Callable[[], Transport]
    ) -> Transport: ...


class RecordedTransport(Transport):
    """A transport that writes or replays a recording, and so cares how the scenario ends."""

    @abstractmethod
    async def outcome_of(
        self, command: Command, values: dict[str, str], live: Callable[[], Awaitable[Finished]]
    ) -> Finished:
        """How a command ends. Only a recorder calls `live`, which runs it."""

    @abstractmethod
    def conclude(self, errors: Sequence[SignoffError], warn: Callable[[str], None]) -> None:
        """Called when a scenario has ended by itself, well or badly. What it raises is added."""


@dataclass(frozen=True)
class ScenarioRun:
    """One run of a scenario: its conversation, and what was made for it."""

    scenario: Scenario
    conversation: Conversation
    driver: Driver
    policy: Policy
    transport: Transport
    redactor: Redactor
    shell: Shell
    hooks: ConversationHooks

    async def execute(self, command: Command, needs_output: bool = True) -> Finished:
        async def live() -> Finished:
            finished = await self.shell.run(command)
            return finished if needs_output else replace(finished, output="")

        if isinstance(self.transport, RecordedTransport):
            return await self.transport.outcome_of(command, self.shell.values_in(command), live)
        return await live()


@dataclass
class Session:
    """What the conversations of one command share. Use it with `async with`."""

    options: Options
    make_transport: TransportFactory | None = None
    attend: Callable[[ScenarioRun], None] | None = None
    """Called for each new conversation, to watch it or to give its policy a person."""
    watched: bool = False
    """Whether a person follows the replies as they stream."""
    redactor: Redactor = field(default_factory=Redactor)
    """Knows the credentials of all its conversations."""
    used_rules: set[tuple[Place, int]] = field(default_factory=set)
    """The place and number of each rule that matched something."""
    _open_hooks: set[HeldOpen] = field(default_factory=set)
    _pool: "Pool | None" = None
    _servers: ExitStack = field(default_factory=ExitStack)
    _demo_url: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._servers:
            if self._pool:
                await self._pool.aclose()

    def open(self, scenario: Scenario) -> ScenarioRun:
        redactor = redactor_for(scenario, self.redactor, self.options.policy_file_rules)
        environment = {name: scenario.vars.text(name) for name in scenario.vars.values}
        shell = Shell(environment, scenario.setup.timeout, redactor)
        live = partial(self._live, scenario, redactor, shell)
        transport = self.make_transport(scenario, redactor, live) if self.make_transport else live()
        binding = [policy.rules for policy in self.options.policies]
        operators = scenario.plugins.operators
        rules = Rules(scenario.rules, binding, scenario.default_rules, scenario.gated, operators)
        heard = LearningTransport(transport, redactor) if redactor.has_keys else transport
        driver = Driver(heard, scenario.setup, rules)
        context = driver.context
        context.url = scenario.url.replace("{thread_id}", driver.thread.id)
        context.redactor, context.is_replay = redactor, self.options.offline
        shell.environment["SIGNOFF_THREAD_ID"] = driver.thread.id
        deciders = Deciders(scenario.plugins.deciders, context, scenario.decision_timeout)
        policy = Policy(rules, deciders, self.options.auto)
        hooks = ConversationHooks(
            scenario.plugins.conversation_hooks, context, scenario.setup.timeout, self._open_hooks
        )
        driver.observers.check_plugins = partial(hooks.check_running, scenario.plugins.lifespans)
        conversation = Conversation(driver, policy)
        run = ScenarioRun(scenario, conversation, driver, policy, transport, redactor, shell, hooks)
        if self.attend:
            self.attend(run)
        return run

    def _live(self, scenario: Scenario, redactor: Redactor, shell: Shell) -> Transport:
        # Imported here, since a replay needs no network.
        from signoff.transport.http import Endpoint, HttpTransport
        from signoff.transport.pool import Pool

        pool = self._pool = self._pool or Pool()
        effects = self._address(scenario.effects) if isinstance(scenario.effects, str) else None
        url = shell.environment["SIGNOFF_URL"] = self._address(scenario.url)
        plugins = scenario.plugins
        endpoint = Endpoint(
            url,
            scenario.headers,
            plugins.auth,
            effects,
            scenario.agent,
            plugins.gateways,
            scenario.setup.thread_id,
        )
        transport = HttpTransport(endpoint, pool, redactor)
        return EffectsTransport(transport, scenario, shell) if scenario.effects else transport

    def _address(self, url: str) -> str:
        if not is_demo(url):
            return url
        if self._demo_url is None:
            # Imported here, since starlette and uvicorn would slow every other start-up.
            from signoff.agents.demo import demo_app
            from signoff.agents.server import serving

            self._demo_url = self._servers.enter_context(
                serving(demo_app(self.watched, is_restarted=True))
            )
        return self._demo_url + url.removeprefix(DEMO)


def require_url(scenario: Scenario) -> None:
    if not (scenario.url or scenario.skip):
        raise UsageError(
            f"{scenario.file}: `url` is missing. Give it here, in signoff.yaml or with --url"
        )
