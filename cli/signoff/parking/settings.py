"""The settings that a parked file keeps, and how they come back."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from signoff.errors import UsageError
from signoff.parking.format import Parked, StoredPolicy
from signoff.redaction import CREDENTIAL_NAME, Redactor
from signoff.scenario.document import Document
from signoff.scenario.format import Settings
from signoff.scenario.resolve import Scenario
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options, PolicySource, Source
from signoff.scenario.variables import VARIABLE
from signoff.values import Json, Obj, same

_FIRST_WINS = (
    *("url", "agent", "dialect", "thread_id", "state", "context", "messages", "forwarded_props"),
    *("timeout", "decision_timeout", "max_rounds"),
)
_REFUSALS = "config"
_MAY_BE_SECRET = ("url", "forwarded_props", "state", "context", "messages", "settings")


def new_parked(
    thread_id: str, scenario: Scenario, sources: Sequence[Source[Settings]], options: Options
) -> Parked:
    """A conversation that has not begun. `sources` are those of the scenario, strongest first."""
    redactor = redactor_for(replace(scenario, redact=()))
    settings = _merged(sources)
    if scenario.log:
        settings["log"] = str(scenario.log)
    headers = settings.pop("headers")
    secret_keys = [key for key in _MAY_BE_SECRET if _has_a_credential(settings.get(key), redactor)]
    secret_headers = [name for name in headers if _is_secret_header(name, headers[name], redactor)]
    needs = _remove_credentials(settings, secret_keys)
    needs += [f"headers.{name}" for name in _remove_credentials(headers, secret_headers)]
    settings["headers"] = headers
    files = [source for source in sources if source.document.source]
    if any(file.rules for file in files):
        needs.append(_REFUSALS)
    return Parked(
        id=thread_id,
        url=redactor.text(scenario.url),
        settings={key: value for key, value in settings.items() if value or key in _FIRST_WINS},
        needs=needs,
        config=str(Path(files[0].document.file).absolute()) if files else None,
        policies=policies_of(options),
    )


def policies_of(options: Options) -> list[StoredPolicy]:
    documents = (policy.document for policy in options.policies)
    return [StoredPolicy(file=each.file, text=each.source) for each in documents]


def with_stored_policies(options: Options, parked: Parked) -> Options:
    given = {policy.document.source for policy in options.policies}
    documents = (Document.parse(p.file, p.text) for p in parked.policies if p.text not in given)
    return replace(options, policies=[*options.policies, *map(PolicySource.of, documents)])


def check_nothing_is_missing(
    parked: Parked, scenario: Scenario, sources: Sequence[Source[Settings]]
) -> None:
    """What was left out must have been given again, and the agent must be the same."""
    if _REFUSALS in parked.needs and not any(source.document.source for source in sources):
        raise UsageError(
            f"this conversation is under the rules of {parked.config}, which is not there. "
            "Name that file with --config"
        )
    given = {_REFUSALS, *_merged(sources), *(f"headers.{name}" for name in scenario.headers)}
    for need in (each for each in parked.needs if each not in given):
        key, _, header = need.partition(".")
        way = f"Pass -H '{header}: ...', or put it" if header else "Put it"
        what = f"the `url` {parked.url}" if key == "url" else f"`{header or key}`"
        raise UsageError(f"{what} held a credential, so it was not stored. {way} in signoff.yaml")
    url = redactor_for(replace(scenario, redact=())).text(scenario.url)
    if url != parked.url:
        raise UsageError(f"this conversation is with {parked.url}, but its `url` is now {url}")


def _merged(sources: Sequence[Source[Settings]]) -> Obj:
    """The settings as they are written, with `${NAME}` left in."""
    merged: Obj = {"headers": {}, "plugins": [], "redact": [], "gated": [], "policy": []}
    tools: Obj = {}
    for source in reversed(sources):
        spec, written = source.spec, source.document.value
        merged |= {key: written[key] for key in _FIRST_WINS if key in written}
        merged["headers"] |= {name.lower(): value for name, value in spec.headers.items()}
        merged["plugins"] = list(
            dict.fromkeys([*map(source.plugin, spec.plugins), *merged["plugins"]])
        )
        merged["redact"] += spec.redact
        merged["gated"] += written.get("gated", ())
        if not source.document.source:  # a signoff.yaml's rules and plugin settings are read anew
            merged["policy"] += written.get("policy", ())
            merged |= {"settings": spec.settings} if spec.settings else {}
        tools |= {tool["name"]: tool for tool in written.get("client_tools", ())}
    return merged | {"client_tools": list(tools.values())}


def _remove_credentials(settings: Obj, secret_keys: list[str]) -> list[str]:
    """Replace each by the variable that holds it, or else drop it. Returns the dropped keys."""
    dropped = []
    for key in secret_keys:
        if variable := _variable_that_holds(settings[key]):
            settings[key] = variable
        else:
            del settings[key]
            dropped.append(key)
    return dropped


def _is_secret_header(name: str, value: str, redactor: Redactor) -> bool:
    is_written_out = CREDENTIAL_NAME.search(name) and not VARIABLE.search(value)
    return bool(is_written_out) or _has_a_credential(value, redactor)


def _has_a_credential(value: Json, redactor: Redactor) -> bool:
    return not same(redactor.value(value), value)


def _variable_that_holds(value: Json) -> str | None:
    """The text with `${NAME}` for the variable that the shell took it, or its token, from."""
    if isinstance(value, str):
        for secret in (value, value.partition(" ")[2]):
            names = sorted(n for n, held in os.environ.items() if held == secret and n != "_")
            if secret and names:
                return f"{value.removesuffix(secret)}${{{names[0]}}}"
    return None
