"""A scenario ready to run. Flags beat the file, which beats signoff.yaml."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from signoff.attachments import Attachment
from signoff.core.pause import Spelling
from signoff.core.rule import Rule
from signoff.driver.driver import Setup
from signoff.errors import UsageError, did_you_mean
from signoff.files import PARKED, starts_like
from signoff.plugins.loader import PluginLoader
from signoff.plugins.registry import Plugins
from signoff.protocol.decode import Decoder
from signoff.protocol.violation import Violation
from signoff.scenario.client_tools import client_tools
from signoff.scenario.declared_plugins import check_plugin_operators, check_plugin_settings
from signoff.scenario.declared_plugins import declared_plugins as declared_plugins
from signoff.scenario.definitions import Variables
from signoff.scenario.endpoint import DEMO as DEMO
from signoff.scenario.endpoint import absolute_url
from signoff.scenario.endpoint import check_header as check_header
from signoff.scenario.endpoint import is_demo as is_demo
from signoff.scenario.finding import SUFFIXES
from signoff.scenario.format import EffectsCommand, Settings, SpellingSpec
from signoff.scenario.layer import errors_in_case
from signoff.scenario.origins import sources_for, withheld_notes
from signoff.scenario.plans import Command, Expectation, TurnPlan
from signoff.scenario.sources import Options, Source, name_of
from signoff.scenario.template import Template
from signoff.scenario.variables import PLACEHOLDER, VARIABLE, Variable, expand
from signoff.values import Json, Obj, dump


# Python 3.11's asyncio takes the repr of a main task's result. A full one would hold the file once
# for each turn.
@dataclass(frozen=True, eq=False, repr=False)
class Scenario:
    """One scenario, or one case of it, with its settings merged and its plugins loaded."""

    name: str
    file: str
    url: str
    agent: str | None
    headers: dict[str, str]
    effects: str | Command | None
    plugins: Plugins
    setup: Setup
    rules: Sequence[Rule]
    default_rules: Sequence[Rule]
    gated: Sequence[Rule]
    decision_timeout: float
    turns: Sequence[TurnPlan]
    variables: Sequence[Variable]
    """What was read from the environment."""
    redact: Sequence[str]
    accept_faults: Sequence[str]
    withheld: Sequence[str]
    """Notes on what a signoff.yaml kept from it, which may be why it fails."""
    description: str | None
    skip: str | None
    case: Obj | None
    vars: Variables
    template: Template | None
    before: Sequence[Command]
    after: Sequence[Command]
    parallel: bool
    log: Path | None
    expectations: Sequence[Expectation]
    """Those on the whole conversation."""

    @property
    def looks_back(self) -> bool:
        """Whether a turn depends on what an earlier one brought."""
        has_captures = self.template and self.template.first_captured
        return bool(has_captures or any(turn.condition for turn in self.turns))

    @property
    def attachments(self) -> list[Attachment]:
        return [each for turn in self.turns for each in turn.attachments]


async def resolve(source: Source[Settings], options: Options, loader: PluginLoader) -> Scenario:
    """The scenario with its plugins started. It can run for as long as `loader` is open."""
    if getattr(source.spec, "skip", None):  # it may be skipped for want of a credential
        options = replace(options, offline=True)
    with errors_in_case(source.case, source.variables):
        return await _Resolver(source, options).scenario(loader)


class _Resolver:
    """The builder of one Scenario. It takes each key from the first source that has it."""

    def __init__(self, source: Source[Settings], options: Options) -> None:
        self._own, self._options = source, options
        self._sources = sources_for(source, options)
        self._source_by_key = {
            key: each for each in reversed(self._sources) for key in each.spec.model_fields_set
        }
        self._variables: list[Variable] = []
        """What has been read from the environment so far."""

    async def scenario(self, loader: PluginLoader) -> Scenario:
        log = self._log()
        plugins = await declared_plugins(self._sources, loader, log)
        check_plugin_settings(self._own, plugins)
        if self._knows_all_parts(plugins):
            check_plugin_operators(self._sources, self._options.policies, plugins)
        url = self._url("url")
        effects = self._effects(url)
        setup = self._setup(plugins, has_effects=bool(effects))
        gated = [entry for source in self._sources for entry in source.gated]
        _flags, own, *files = self._sources
        turns = self._turns()
        expectations = [
            Expectation(source.spec.expect, source.document, ("expect",))
            for source in self._sources
            if source.spec.expect
        ]
        if not (effects or self._options.is_chat):
            _refuse_expected_effects(expectations, turns)
        for source in self._sources:
            self._variables += [Variable("", text, ("vars",)) for text in source.variables.secrets]
        return Scenario(
            name=name_of(self._own),
            file=self._own.document.file,
            url=url,
            agent=self._get("agent"),
            headers=self._headers(),
            effects=effects or None,
            plugins=plugins,
            setup=setup,
            rules=self._own.rules,
            default_rules=[rule for file in files for rule in file.rules],
            turns=turns,
            gated=[*gated, *(entry for each in self._options.policies for entry in each.gated)],
            decision_timeout=self._get("decision_timeout") or setup.timeout,
            variables=self._variables,
            redact=[key for source in self._sources for key in source.spec.redact],
            accept_faults=self._get("accept_faults"),
            withheld=withheld_notes(self._sources, plugins),
            description=getattr(own.spec, "description", None),
            skip=getattr(own.spec, "skip", None) or None,
            case={k: own.variables.values[k] for k in own.case.values} if own.case else None,
            vars=own.variables,
            template=own.template,
            before=self._commands("before"),
            after=self._commands("after"),
            parallel=self._get("parallel"),
            log=log,
            expectations=expectations,
        )

    def _setup(self, plugins: Plugins, has_effects: bool) -> Setup:
        dialect, actions = self._dialect(plugins), client_tools(self._sources)
        for name, action in plugins.actions.items():
            actions.setdefault(name, action)
        return Setup(
            handlers=plugins.handlers,
            dialects=plugins.dialects,
            declared_dialect=dialect,
            has_effects=has_effects,
            actions=actions,
            timeout=self._get("timeout"),
            max_rounds=self._get("max_rounds"),
            state=self._get("state"),
            messages=_starting_messages(self._source_of("messages")),
            context=[entry.given() for entry in self._get("context")],
            forwarded_props=self._expand(self._source_of("forwarded_props"), "forwarded_props"),
            thread_id=self._get("thread_id"),
            observers=plugins.observers,
        )

    def _turns(self) -> list[TurnPlan]:
        specs, document = getattr(self._own.spec, "turns", ()), self._own.document
        if specs and specs[0].condition:
            message = "`if` is about the turn before, so the first turn cannot have one"
            raise UsageError(message, document.place(("turns", 0, "if")))
        return [TurnPlan.of(spec, document, n) for n, spec in enumerate(specs)]

    def _effects(self, base: str) -> str | Command:
        effects, source = self._get("effects"), self._source_of("effects")
        if isinstance(effects, EffectsCommand):
            return Command.at(effects.run, source.document, "effects")
        return self._url("effects", base)

    def _log(self) -> Path | None:
        if self._options.offline or self._options.is_audit or not self._get("log"):
            return None
        path = Path(self._source_of("log").folder, self._get("log")).absolute()
        if starts_like(path, PARKED) or path.suffix.lower() in SUFFIXES:
            raise UsageError(f"{path}: the log needs a file of its own, such as decisions.jsonl")
        return path

    def _commands(self, key: str) -> list[Command]:
        given, document = self._get(key), self._source_of(key).document
        texts = [given] if isinstance(given, str) else given
        return [Command.at(text, document, key, n) for n, text in enumerate(texts)]

    def _source_of(self, key: str) -> Source[Settings]:
        return self._source_by_key.get(key, self._sources[0])

    def _get(self, key: str) -> Any:
        return getattr(self._source_of(key).spec, key)

    def _expand(self, source: Source[Settings], key: str, *inner: str) -> Json:
        """A key's value, or that of one name inside it, filled in from the environment."""
        value = getattr(source.spec, key)
        value = value[inner[0]] if inner else value
        if not value:
            return value
        read: dict[str, str] = {}
        pattern = PLACEHOLDER if source.template else VARIABLE
        filled = expand(value, source.place(key, *inner), read, self._options.offline, pattern)
        self._variables += [Variable(name, text, (key, *inner)) for name, text in read.items()]
        return filled

    def _url(self, key: str, base: str = "") -> str:
        source = self._source_of(key)
        url: str | None = self._expand(source, key)
        if url is None:
            return ""
        has_unset_variable = self._options.offline and "${" in url + base
        if is_demo(url) or has_unset_variable:
            return url
        if absolute := absolute_url(url, base):
            return absolute
        message = f"`{key}` must be a URL that starts with http:// or https://, or `demo`"
        raise UsageError(message, source.place(key))

    def _headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for source in self._sources:
            for name in source.spec.headers:
                if name.lower() not in headers:
                    value = headers[name.lower()] = self._expand(source, "headers", name).strip()
                    check_header(name, value, source.place("headers", name))
        return headers

    def _dialect(self, plugins: Plugins) -> str | Spelling | None:
        dialect: str | SpellingSpec | None = self._get("dialect")
        if isinstance(dialect, SpellingSpec):
            return Spelling(dialect.approve, dialect.reject)
        names = [each.name for each in plugins.dialects]
        if dialect is not None and dialect not in names and self._knows_all_parts(plugins):
            hint = did_you_mean(dialect, names) or f"; there are {', '.join(names)}"
            place = self._source_of("dialect").place("dialect")
            raise UsageError(f"no dialect is named `{dialect}`{hint}", place)
        return dialect

    def _knows_all_parts(self, plugins: Plugins) -> bool:
        """A skipped scenario does not start the plugins that have a lifespan."""
        return not (getattr(self._own.spec, "skip", None) and plugins.has_lifespans)


def _refuse_expected_effects(overall: Sequence[Expectation], turns: Sequence[TurnPlan]) -> None:
    for each in (*overall, *(turn.expect for turn in turns), *(turn.condition for turn in turns)):
        if each and "effects" in each.keys:
            message = "to expect effects, the scenario needs an `effects` URL or command"
            raise UsageError(message, each.place("effects"))


def _starting_messages(source: Source[Settings]) -> list[Obj]:
    """The `messages` key, checked as the protocol checks a snapshot."""

    def refuse(rule: str, words: str) -> None:
        if rule == "PRO-3":
            raise Violation(rule, words.replace("removed", "cannot send").split(" from ")[0])

    messages = []
    for n, message in enumerate(source.spec.messages):
        event = {"type": "MESSAGES_SNAPSHOT", "messages": [{"id": f"start-{n + 1}"} | message]}
        try:
            messages += (Decoder(refuse).decode(dump(event).decode()) or {})["messages"]
        except Violation as violation:
            words = f"this is not an AG-UI message: {violation}".replace("/messages/0/", "")
            raise UsageError(words, source.place("messages", n)) from None
    return messages
