"""What is secret in a scenario, and in the turns that it has played."""

from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from signoff.blocks.turn import Turn
from signoff.core.rule import Rule
from signoff.redaction import CREDENTIAL_NAME, Redactor
from signoff.redaction.credentials import in_data, in_settings
from signoff.redaction.wire import masked_wire
from signoff.scenario.resolve import Scenario
from signoff.scenario.variables import Variable
from signoff.values import Json, Obj


def redactor_for(
    scenario: Scenario, shared: Redactor | None = None, policy_file: Iterable[Rule] = ()
) -> Redactor:
    public = "\n".join(_texts(_spelled_out(scenario, policy_file)))
    for secret in filter(None, scenario.vars.secrets):  # a variable put it there, not the author
        public = public.replace(secret, "")
    redactor = Redactor(scenario.redact, shared, public)
    urls = [url for url in (scenario.url, scenario.effects) if url and isinstance(url, str)]
    for variable in scenario.variables:
        if not _is_an_address(variable, urls):
            redactor.add_credential(variable.value)
    redactor.add_headers(scenario.headers)
    for url in urls:
        redactor.add_url(url)
    setup = scenario.setup
    states = [setup.state, *(turn.state for turn in scenario.turns)]
    for secret in (*in_settings(setup.forwarded_props), *in_data(states)):
        redactor.add(secret)
    if redactor.has_keys:
        redactor.keys_masked([scenario.headers, setup.forwarded_props, states])
        redactor.keys_masked(scenario.vars.values)
        masked_wire(setup.messages, redactor)
    return redactor


def _spelled_out(scenario: Scenario, policy_file: Iterable[Rule]) -> list[Json]:
    """The scenario's messages, rules and expectations, as they are written."""
    turn_rules = [rule for turn in scenario.turns for rule in turn.rules]
    rules = [*turn_rules, *scenario.rules, *policy_file, *scenario.default_rules, *scenario.gated]
    expectations = [
        each.spec.model_dump(exclude_unset=True, warnings=False, exclude={"check"})
        for each in (*scenario.expectations, *(turn.expect for turn in scenario.turns))
        if each
    ]
    return [[turn.say for turn in scenario.turns], list(map(_as_written, rules)), expectations]


def learn_from(turns: Iterable[Turn], redactor: Redactor) -> None:
    """Show the redactor what the turns' calls, pauses and effects have under a `redact` key.

    Messages quote values without their keys, or shortened, so it must know them beforehand.
    """
    for turn in turns if redactor.has_keys else ():
        record = turn.record
        data: list[Json] = [record.effects, record.late_effects]
        for call in record.calls:
            data += [call.result, *(form.args for form in call.forms)]
        for gate in record.gates:
            data.append(gate.value)
            if gate.decision:
                data += [gate.decision.edited_args, gate.decision.answer]
        redactor.keys_masked(data)


def _is_an_address(variable: Variable, urls: list[str]) -> bool:
    """Whether it only says where the agent is: a host, a port or a whole URL."""
    if variable.used_in[0] not in ("url", "effects"):
        return False
    if CREDENTIAL_NAME.search(variable.name) and "://" not in variable.value:
        return False
    for parts in map(urlsplit, urls):
        user = parts.netloc.rpartition("@")[0]
        if variable.value in f"{user} {parts.path}?{parts.query}#{parts.fragment}":
            return False
    return True


def _as_written(rule: Rule) -> Obj:
    return {key: value for key, value in vars(rule).items() if key not in ("place", "number")}


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str | int | float):
        yield str(value)
