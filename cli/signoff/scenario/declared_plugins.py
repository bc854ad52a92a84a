"""The plugins that a scenario declares: loading them, and checking what it asks of them."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from signoff.errors import UsageError, did_you_mean
from signoff.plugins.finding import find
from signoff.plugins.loader import Declaration, PluginLoader
from signoff.plugins.plugin import InvalidSettings
from signoff.plugins.registry import Plugins
from signoff.scenario.format import PolicyFile, Settings
from signoff.scenario.layer import Source
from signoff.scenario.origins import plugin_settings, withheld_plugin_parts
from signoff.scenario.sources import PolicySource
from signoff.scenario.validation import check_operators
from signoff.values import dump, mappings_in


async def declared_plugins(
    sources: Sequence[Source[Settings]], loader: PluginLoader, log: Path | None = None
) -> Plugins:
    """Load the plugins of all the sources. An error points at the line that is behind it."""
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
    with_timeout = (each for each in sources if "timeout" in each.spec.model_fields_set)
    try:
        return await loader.load(declaration, next(with_timeout, sources[0]).spec.timeout)
    except UsageError as error:
        places = [source.place("plugins") for source in sources if source.spec.plugins]
        if isinstance(error, InvalidSettings):
            configuring = (source for source in sources if error.plugin in source.spec.settings)
            places[:0] = [source.place("settings", error.plugin) for source in configuring]
        raise UsageError(error.message, places[0] if places else None) from None


def check_plugin_settings(scenario: Source[Settings], plugins: Plugins) -> None:
    names = [plugin.name for plugin in plugins.declared]
    for name in scenario.spec.settings:
        if name not in names:
            message = f"no declared plugin is named `{name}`{did_you_mean(name, names)}"
            raise UsageError(message, scenario.place("settings", name))


def check_plugin_operators(
    sources: Sequence[Source[Settings]], policies: Sequence[PolicySource], plugins: Plugins
) -> None:
    """Each operator must exist, and a scenario's plugin must not change another file's rules."""
    for source in (each.whole or each for each in sources):
        check_operators(source.document, type(source.spec), plugins.operators)
    for policy in policies:
        check_operators(policy.document, PolicyFile, plugins.operators)
    _flags, own, *files = sources
    documents = [file.document for file in files] + [policy.document for policy in policies]
    for name, document in product(plugins.contested_operators, documents):
        if any(name in mapping for mapping in mappings_in(document.value)):
            message = f"two plugins have an operator `{name}`, and {document.file} uses it"
            raise UsageError(f"{message}. Declare only one", own.place("plugins"))
