"""A scenario ready to run. Flags beat the file, which beats signoff.yaml."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from signoff.attachments import Attachment
from signoff.core.pause import Spelling
from signoff.core.rule import Rule
from signoff.driver.driver import Setup
from signoff.errors import Place, UsageError, did_you_mean
from signoff.files import PARKED, starts_like
from signoff.plugins.actions import Action, action_of
from signoff.plugins.finding import find
from signoff.plugins.loader import Declaration, PluginLoader
from signoff.plugins.plugin import InvalidSettings
from signoff.plugins.registry import Plugins
from signoff.protocol.decode import Decoder
from signoff.protocol.violation import Violation
from signoff.scenario.cases import explaining
from signoff.scenario.definitions import Variables
from signoff.scenario.finding import SUFFIXES
from signoff.scenario.format import ClientTool, EffectsCommand, PolicyFile, Settings, SpellingSpec
from signoff.scenario.origins import (
    plugin_settings,
    sources_for,
    withheld_notes,
    withheld_plugin_parts,
)
from signoff.scenario.plans import Command, Expectation, TurnPlan
from signoff.scenario.sources import Options, Source, name_of
from signoff.scenario.template import Template
from signoff.scenario.validation import check_operators
from signoff.scenario.variables import PLACEHOLDER, VARIABLE, Variable, expand
from signoff.schemas import flaw
from signoff.ui_actions import ToolError, UIAction
from signoff.values import Json, Obj, dump, mappings_in

DEMO = "demo"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")


@dataclass(frozen=True, eq=False)
class Scenario:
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


def is_demo(url: str) -> bool:
    return url.partition("/")[0] == DEMO


def check_header(name: str, value: str, place: Place | None = None) -> None:
    if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
        raise UsageError(f"the header `{name}` has a character that HTTP does not allow", place)


async def resolve(source: Source[Settings], options: Options, loader: PluginLoader) -> Scenario:
    """The scenario with its plugins started. It can run for as long as `loader` is open."""
    if getattr(source.spec, "skip", None):  # it may be skipped for want of a credential
        options = replace(options, offline=True)
    with explaining(source.case, source.variables):
        return await _Resolver(source, options).scenario(loader)


async def declared_plugins(
    sources: Sequence[Source[Settings]], loader: PluginLoader, log: Path | None = None
) -> Plugins:
    names = []
    for source in sources:
        for n, name in enumerate(source.spec.plugins):
            try:
                names.append(source.plugin(name))
                find(names[-1])
            except UsageError as error:
                raise UsageError(error.message, source.place("plugins", n)) from None
    declaration = Declaration(
        tuple(dict.fromkeys(names)),
        dump(plugin_settings(sources)),
        withheld_plugin_parts(sources),
        log,
        is_skipped=any(getattr(source.spec, "skip", None) for source in sources),
    )
    try:
        return await loader.load(declaration, _giver(sources, "timeout").spec.timeout)
    except UsageError as error:
        places = [source.place("plugins") for source in sources if source.spec.plugins]
        if isinstance(error, InvalidSettings):
            givers = (source for source in sources if error.plugin in source.spec.settings)
            places[:0] = [source.place("settings", error.plugin) for source in givers]
        raise UsageError(error.message, places[0] if places else None) from None


def _giver(sources: Sequence[Source[Settings]], key: str) -> Source[Settings]:
    """The first source that has the key, or else one that has its default."""
    for source in sources:
        if key in source.spec.model_fields_set:
            return source
    return sources[0]


def _client_tool(tool: ClientTool) -> UIAction:
    async def run(args: Obj) -> Json:
        if tool.error:
            raise ToolError(tool.error)
        return tool.result

    return action_of(
        Action(tool.name, tool.description, tool.parameters, run, tool.confirm, tool.refusal)
    )


class _Resolver:
    def __init__(self, source: Source[Settings], options: Options) -> None:
        self._own, self._options = source, options
        self._sources = sources_for(source, options)
        self._variables: list[Variable] = []

    async def scenario(self, loader: PluginLoader) -> Scenario:
        log = self._log()
        plugins = await declared_plugins(self._sources, loader, log)
        self._check_settings(plugins)
        if self._knows_all_parts(plugins):
            self._check_operators(plugins)
        url = self._url("url")
        effects = self._effects(url)
        setup = Setup(
            handlers=plugins.handlers,
            dialects=plugins.dialects,
            declared_dialect=self._dialect(plugins),
            has_effects=bool(effects),
            actions=self._actions(plugins),
            timeout=self._get("timeout"),
            max_rounds=self._get("max_rounds"),
            state=self._get("state"),
            messages=self._messages(),
            context=[entry.given() for entry in self._get("context")],
            forwarded_props=self._expand(self._giver("forwarded_props"), "forwarded_props"),
            thread_id=self._get("thread_id"),
            observers=plugins.observers,
        )
        gated = [entry for source in self._sources for entry in source.gated]
        _flags, own, *files = self._sources
        specs = getattr(own.spec, "turns", ())
        turns = [TurnPlan.of(spec, own.document, n) for n, spec in enumerate(specs)]
        expectations = [
            Expectation(source.spec.expect, source.document, ("expect",))
            for source in self._sources
            if source.spec.expect
        ]
        for each in (*expectations, *(t.expect for t in turns), *(t.condition for t in turns)):
            if each and "effects" in each.keys and not (effects or self._options.is_chat):
                words = "to expect effects, the scenario needs an `effects` URL or command"
                raise UsageError(words, each.place("effects"))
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

    def _effects(self, base: str) -> str | Command:
        effects, source = self._get("effects"), self._giver("effects")
        if isinstance(effects, EffectsCommand):
            return Command.at(effects.run, source.document, "effects")
        return self._url("effects", base)

    def _log(self) -> Path | None:
        if self._options.offline or self._options.is_audit or not self._get("log"):
            return None
        path = Path(self._giver("log").folder, self._get("log")).absolute()
        if starts_like(path, PARKED) or path.suffix.lower() in SUFFIXES:
            raise UsageError(f"{path}: the log needs a file of its own, such as decisions.jsonl")
        return path

    def _commands(self, key: str) -> list[Command]:
        given, document = self._get(key), self._giver(key).document
        texts = [given] if isinstance(given, str) else given
        return [Command.at(text, document, key, n) for n, text in enumerate(texts)]

    def _giver(self, key: str) -> Source[Settings]:
        return _giver(self._sources, key)

    def _get(self, key: str) -> Any:
        return getattr(self._giver(key).spec, key)

    def _expand(self, source: Source[Settings], key: str, *inner: str) -> Json:
        value = getattr(source.spec, key)
        value = value[inner[0]] if inner else value
        read: dict[str, str] = {}
        place, pattern = source.place(key, *inner), PLACEHOLDER if source.template else VARIABLE
        filled = value and expand(value, place, read, self._options.offline, pattern)
        self._variables += [Variable(name, text, (key, *inner)) for name, text in read.items()]
        return filled

    def _url(self, key: str, base: str = "") -> str:
        source = self._giver(key)
        url: str | None = self._expand(source, key)
        if url is None or is_demo(url) or (self._options.offline and "${" in url + base):
            return url or ""
        if url.startswith("/") and (is_demo(base) or not base):
            return DEMO + url
        try:
            url = urljoin(base, url) if url.startswith("/") else url
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not url.isprintable() or " " in url:
            words = f"`{key}` must be a URL that starts with http:// or https://, or `demo`"
            raise UsageError(words, source.place(key))
        return url

    def _headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for source in self._sources:
            for name in source.spec.headers:
                if name.lower() not in headers:
                    value = headers[name.lower()] = self._expand(source, "headers", name).strip()
                    check_header(name, value, source.place("headers", name))
        return headers

    def _actions(self, plugins: Plugins) -> dict[str, UIAction]:
        actions: dict[str, UIAction] = {}
        for source in self._sources:
            tools = source.spec.client_tools
            for n, tool in enumerate(tools):
                if tool.name in (earlier.name for earlier in tools[:n]):
                    words = f"two client tools are named {tool.name}"
                    raise UsageError(words, source.place("client_tools", n))
                if problem := flaw(tool.parameters):
                    raise UsageError(problem, source.place("client_tools", n, "parameters"))
                actions.setdefault(tool.name, _client_tool(tool))
        return actions | {k: v for k, v in plugins.actions.items() if k not in actions}

    def _dialect(self, plugins: Plugins) -> str | Spelling | None:
        dialect: str | SpellingSpec | None = self._get("dialect")
        if isinstance(dialect, SpellingSpec):
            return Spelling(dialect.approve, dialect.reject)
        names = [each.name for each in plugins.dialects]
        if dialect is not None and dialect not in names and self._knows_all_parts(plugins):
            hint = did_you_mean(dialect, names) or f"; there are {', '.join(names)}"
            place = self._giver("dialect").place("dialect")
            raise UsageError(f"no dialect is named `{dialect}`{hint}", place)
        return dialect

    def _knows_all_parts(self, plugins: Plugins) -> bool:
        """A skipped scenario does not start the plugins that have a lifespan."""
        return not (getattr(self._own.spec, "skip", None) and plugins.has_lifespans)

    def _messages(self) -> list[Obj]:
        def refuse(rule: str, words: str) -> None:
            if rule == "PRO-3":
                raise Violation(rule, words.replace("removed", "cannot send").split(" from ")[0])

        source, messages = self._giver("messages"), []
        for n, message in enumerate(source.spec.messages):
            event = {"type": "MESSAGES_SNAPSHOT", "messages": [{"id": f"start-{n + 1}"} | message]}
            try:
                messages += (Decoder(refuse).decode(dump(event).decode()) or {})["messages"]
            except Violation as violation:
                words = f"this is not an AG-UI message: {violation}".replace("/messages/0/", "")
                raise UsageError(words, source.place("messages", n)) from None
        return messages

    def _check_operators(self, plugins: Plugins) -> None:
        for source in (each.whole or each for each in self._sources):
            check_operators(source.document, type(source.spec), plugins.operators)
        for policy in self._options.policies:
            check_operators(policy.document, PolicyFile, plugins.operators)
        # A scenario's plugin must not change what another file's rules mean.
        _flags, _own, *files = self._sources
        documents = [each.document for each in files] + [p.document for p in self._options.policies]
        for name, document in product(plugins.contested_operators, documents):
            if any(name in mapping for mapping in mappings_in(document.value)):
                words = f"two plugins have an operator `{name}`, and {document.file} uses it"
                raise UsageError(f"{words}. Declare only one", self._own.place("plugins"))

    def _check_settings(self, plugins: Plugins) -> None:
        names = [plugin.name for plugin in plugins.declared]
        for name in self._own.spec.settings:
            if name not in names:
                words = f"no declared plugin is named `{name}`{did_you_mean(name, names)}"
                raise UsageError(words, self._own.place("settings", name))
