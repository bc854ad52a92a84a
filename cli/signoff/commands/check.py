"""`signoff check` and `signoff schema`: validating scenario files without running them."""

from signoff.commands import flags


def check(
    paths: flags.Paths,
    url: flags.Url = None,
    agent: flags.Agent = None,
    headers: flags.Headers = None,
    plugins: flags.Plugins = None,
    policy: flags.Policy = None,
    dialect: flags.Dialect = None,
    config: flags.Config = None,
    variables: flags.Variables = None,
) -> None:
    """Validate scenarios and plugins without sending anything."""
    import asyncio

    from signoff.plugins.loader import PluginLoader
    from signoff.running.selection import Filter, resolve_all, select
    from signoff.running.signals import unless_interrupted
    from signoff.sanitize import for_log
    from signoff.scenario.resolve import Scenario
    from signoff.scenario.sources import Options
    from signoff.values import plural

    settings = flags.settings(url, headers, plugins, dialect, agent=agent)
    options = Options.load(settings, config, policy, variables=variables or ())
    sources = select(paths, options, Filter())

    async def resolve_with_plugins() -> list[Scenario]:
        async with PluginLoader() as loader:
            return await resolve_all(sources, options, loader)

    scenarios = asyncio.run(unless_interrupted(resolve_with_plugins()))
    for scenario in scenarios:
        for withheld in scenario.withheld:
            print(for_log(f"note: for {scenario.file}, {withheld}"))
    without_url = sum(1 for scenario in scenarios if not scenario.url and not scenario.skip)
    note = f" {without_url} of them will need --url." if without_url else ""
    print(f"{plural(len(scenarios), 'scenario')} checked: no problems.{note}")


def schema() -> None:
    """Print the scenario JSON Schema, for editors."""
    import json

    from signoff.scenario.editors import scenario_schema

    print(json.dumps(scenario_schema(), indent=2))
