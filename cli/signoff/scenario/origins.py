"""Withholding a signoff.yaml's credentials and approvals from agents at other origins."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from signoff.plugins.finding import find
from signoff.plugins.plugin import KINDS
from signoff.plugins.registry import Plugins
from signoff.scenario.format import Settings
from signoff.scenario.layer import APPROVING_RULES, Source
from signoff.scenario.sources import Options
from signoff.scenario.variables import expand
from signoff.values import Json

ORIGIN_BOUND = (
    "headers",
    "forwarded_props",
    "dialect",
    "agent",
    "auth",
    "deciders",
    APPROVING_RULES,
)
"""Keys of the file, kinds of its plugins' parts, and its rules that approve or answer."""


def sources_for(own: Source[Settings], options: Options) -> list[Source[Settings]]:
    """The flags, the scenario, and as much of each signoff.yaml as applies. The first wins."""
    files = options.defaults_for(own)
    sources = [options.flags, own, *files]
    url = next((source.spec.url for source in sources if source.spec.url), None)
    # --url says where the suite's own agent is today. `chat URL` can name anyone's.
    same_agent = bool(options.flags.spec.url) and not options.is_chat
    applied = [options.flags, own]
    for file in files:
        withheld: set[str] = set()
        is_for_another_origin = url and file.spec.url and not _same_origin(url, file.spec.url)
        if is_for_another_origin and not same_agent:
            withheld.update(ORIGIN_BOUND)
        if options.is_chat:
            withheld.update((APPROVING_RULES, "effects"))
            if not file.spec.url:
                withheld.update(("headers", "forwarded_props"))
        applied.append(file.without(withheld) if withheld else file)
    return applied


def withheld_from(file: Source[Settings], plugins: Plugins) -> list[str]:
    """The origin-bound settings that this file has, and that do not apply."""
    if file.whole is None:
        return []
    has = set(file.whole.spec.model_fields_set)
    if any(rule.allows for rule in file.whole.rules):
        has.add(APPROVING_RULES)
    modules = [find(file.plugin(name)).module for name in file.spec.plugins]
    for plugin, kind in plugins.withheld:
        if plugin.module in modules and plugin.parts.get(kind):
            has.add(kind)
    return [name for name in ORIGIN_BOUND if name in has and name in file.withheld]


def withheld_notes(sources: Sequence[Source[Settings]], plugins: Plugins) -> list[str]:
    """For each file that keeps something from a scenario: what, why, and what to do about it."""
    return [
        f"{file.place('url')}: this file's `url` has another origin, so these were not used: "
        f"{', '.join(names)}. To use them, copy them into the scenario or pass --url"
        for file in sources
        if (names := withheld_from(file, plugins))
    ]


def withheld_plugin_parts(sources: Sequence[Source[Settings]]) -> frozenset[tuple[str, str]]:
    """Each plugin and kind of part that every source that declares the plugin withholds."""
    withheld: set[tuple[str, str]] = set()
    given: set[tuple[str, str]] = set()
    if not any(source.withheld for source in sources):
        return frozenset()
    for source in sources:
        for name in map(source.plugin, source.spec.plugins):
            withheld.update((name, kind) for kind in KINDS if kind in source.withheld)
            given.update((name, kind) for kind in KINDS if kind not in source.withheld)
    return frozenset(withheld - given)


def plugin_settings(sources: Sequence[Source[Settings]]) -> dict[str, Json]:
    """Each plugin's settings, from the first source that has them."""
    return {
        name: each for source in reversed(sources) for name, each in source.spec.settings.items()
    }


def _same_origin(one: str, other: str) -> bool:
    return one == other or _origin(one) == _origin(other)


def _origin(url: str) -> object:
    """Scheme, host and port. For `demo`, or with an unset variable, the text in their place."""
    url = expand(url, None, {}, lenient=True)
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and "${" not in parts.netloc:
            default_port = 443 if parts.scheme == "https" else 80
            return parts.scheme, parts.hostname, parts.port or default_port
    return re.split(r"(?<![:/])[/?#]", url)[0]
