"""`signoff demo`: run the shipped scenarios against the built-in agent."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from signoff.commands import flags

if TYPE_CHECKING:
    from signoff.scenario.resolve import Scenario


def demo(
    scripted: Annotated[bool, Option("--scripted", help="Never ask, even at a terminal.")] = False,
) -> None:
    """Run the example scenarios against the built-in agent."""
    from contextlib import chdir
    from importlib.resources import files

    from signoff.commands.job import Job
    from signoff.commands.suite_job import run_suite
    from signoff.running.selection import Filter, select
    from signoff.running.suite import SuiteOptions
    from signoff.scenario.sources import Options

    # A namespace package has no path of its own, but what is inside it has.
    folder = Path(str(files("signoff_scenarios") / "audit")).parent
    is_interactive = flags.person_is_there() and not scripted
    with Job() as job:
        with chdir(folder):  # so that rules are named by their file alone
            chosen = Filter(tags=["tour"] if is_interactive else [])
            sources = select(sorted(Path().glob("*.yaml")), Options(), chosen)
            scenarios = job.resolve(sources, Options())
        if is_interactive:
            scenarios = [_with_only_messages(scenario) for scenario in scenarios]
        run_suite(job, scenarios, Options(), SuiteOptions(), make_transport=None, verbose=True)
    print(
        "\nNext, talk to this agent with `signoff chat demo`, or to yours with `signoff chat URL`."
    )
    raise Exit(job.report.exit_code)


def _with_only_messages(scenario: "Scenario") -> "Scenario":
    """The scenario without rules or expectations, since the person may answer as they like."""
    from dataclasses import replace

    from signoff.scenario.plans import TurnPlan

    return replace(scenario, rules=(), turns=[TurnPlan(turn.say) for turn in scenario.turns])
