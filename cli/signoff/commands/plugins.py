"""`signoff plugins` and `signoff plugins new`: list the plugins, or start a new one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from signoff.commands import flags
from signoff.commands.help import GroupedCommand

app = Typer()


@app.callback(invoke_without_command=True)
def plugins(
    context: Context,
    plugins: flags.Plugins = None,
    scenario: Annotated[
        Path | None, Option(metavar="FILE", help="Include this scenario's plugins.")
    ] = None,
    config: flags.Config = None,
) -> None:
    """Show the plugins in precedence order, or make a new one."""
    if context.invoked_subcommand:
        return
    import asyncio

    from signoff.plugins.listing import listing
    from signoff.plugins.loader import PluginLoader
    from signoff.running.signals import unless_interrupted
    from signoff.sanitize import for_log
    from signoff.scenario.cases import read_cases
    from signoff.scenario.origins import sources_for, withheld_notes
    from signoff.scenario.resolve import declared_plugins
    from signoff.scenario.sources import Options, inline

    options = Options.load(flags.settings(plugins=plugins), config)
    source = read_cases(scenario, options)[0] if scenario else inline("plugins")
    sources = sources_for(source, options)

    async def show() -> None:
        async with PluginLoader() as loader:
            loaded = await declared_plugins(sources, loader)
            print(for_log("\n".join(listing(loaded))))
            for note in withheld_notes(sources, loaded):
                print(f"\nnote: {note}")

    asyncio.run(unless_interrupted(show()))


@app.command(cls=GroupedCommand)
def new(
    name: Annotated[
        str, Argument(metavar="NAME", help="The name of the plugin and of its folder.")
    ],
) -> None:
    """Write a plugin project into ./NAME."""
    from signoff.plugins.scaffold import write_project

    write_project(name)
    print(f"Wrote ./{name}. In the environment that has signoff:\n")
    print(f"  cd {name}\n  pip install -e .\n  pytest\n  signoff run scenarios")
