"""`signoff check` and `signoff schema`."""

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
) -> None:
    """Validate scenarios and plugins without sending anything."""
    from signoff.running.selection import Filter, select
    from signoff.sanitize import for_log
    from signoff.scenario.sources import Options
    from signoff.values import plural

    options = Options.load(
        flags.settings(url, headers, plugins, dialect, agent=agent), config, policy
    )
    scenarios = select(paths, options, Filter())
    for scenario in scenarios:
        for withheld in scenario.withheld:
            print(for_log(f"note: for {scenario.file}, {withheld}"))
    without_url = sum(not scenario.url for scenario in scenarios)
    note = f" {without_url} of them will need --url." if without_url else ""
    print(f"{plural(len(scenarios), 'scenario')} checked: no problems.{note}")


def schema() -> None:
    """Print the scenario JSON Schema, for editors."""
    import json

    from signoff.scenario.format import ScenarioSpec

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | ScenarioSpec.model_json_schema(), indent=2))
