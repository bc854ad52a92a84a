"""`signoff run` and `signoff demo`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from signoff.commands import flags
from signoff.commands.flags import option
from signoff.commands.help import Heading
from signoff.errors import UsageError


def run(
    paths: flags.Paths,
    url: flags.Url = None,
    agent: flags.Agent = None,
    headers: flags.Headers = None,
    plugins: flags.Plugins = None,
    policy: flags.Policy = None,
    auto: flags.Auto = None,
    dialect: flags.Dialect = None,
    config: flags.Config = None,
    timeout: flags.Timeout = None,
    variables: flags.Variables = None,
    keyword: flags.Keyword = None,
    tags: flags.Tags = None,
    shard: Annotated[
        str, option(Heading.SELECTION, metavar="I/N", help="Only the Ith of N parts.")
    ] = "1/1",
    jobs: flags.Jobs = 1,
    fail_fast: Annotated[
        bool,
        option(
            Heading.RUNNING, "--fail-fast", "-x", help="Start no more scenarios after a failure."
        ),
    ] = False,
    repeat: Annotated[
        int, option(Heading.RUNNING, min=1, metavar="N", help="Run each scenario N times.")
    ] = 1,
    min_pass: Annotated[
        str | None,
        option(Heading.RUNNING, metavar="N|P%", help="How many repeats must pass. Default: all."),
    ] = None,
    start: flags.Start = None,
    start_timeout: flags.StartTimeout = 60,
    record: Annotated[
        Path | None,
        option(Heading.RECORDINGS, metavar="DIR", help="Record the agent's responses in DIR."),
    ] = None,
    replay: Annotated[
        Path | None,
        option(
            Heading.RECORDINGS,
            metavar="DIR",
            help="Use the recordings in DIR in place of the agent.",
        ),
    ] = None,
    log: flags.LogFile = None,
    json: flags.JsonFile = None,
    junit: flags.JunitFile = None,
    html: flags.HtmlFile = None,
    reports: flags.Reports = None,
    verbose: Annotated[
        bool, option(Heading.OUTPUT, "--verbose", "-v", help="Show each conversation.")
    ] = False,
) -> None:
    """Run scenario files or folders."""
    from signoff.commands.job import Job
    from signoff.commands.report_files import Inputs, claim_report_files
    from signoff.commands.suite_job import run_suite
    from signoff.running.selection import Filter, select
    from signoff.running.suite import SuiteOptions
    from signoff.scenario.finding import find_scenarios
    from signoff.scenario.sources import Options

    inputs = Inputs(paths, policy, config, recordings=record or replay)
    report_files = claim_report_files(json, junit, html, reports, inputs)
    with Job(report_files, start, start_timeout) as job:
        if replay and (record or start):
            raise UsageError("--replay needs no server, and goes with neither --record nor --start")
        suite_options = SuiteOptions(jobs, repeat, flags.min_pass(min_pass, repeat), fail_fast)
        given = flags.settings(url, headers, plugins, dialect, timeout, agent=agent, log=log)
        options = Options.load(given, config, policy, auto, replay is not None, variables or ())
        chosen = Filter(keyword, tags or (), flags.shard(shard))
        scenarios = job.resolve(select(paths, options, chosen, repeats=repeat > 1), options)
        make_transport = None
        if record or replay:
            from signoff.recording.transports import transports_for

            make_transport = transports_for(find_scenarios(paths, options), record, replay)
        run_suite(job, scenarios, options, suite_options, make_transport, verbose)
        # One shard may have only skipped scenarios, as long as another has something to run.
        if all(each.skip for each in scenarios) and all(
            each.spec.skip for each in select(paths, options, Filter(keyword, tags or ()))
        ):
            raise UsageError("every scenario is skipped, so nothing was tested")
    raise Exit(job.report.exit_code)


def demo(
    scripted: Annotated[bool, Option("--scripted", help="Never ask, even at a terminal.")] = False,
) -> None:
    """Run the example scenarios against the built-in agent."""
    from contextlib import chdir
    from dataclasses import replace
    from importlib.resources import files

    from signoff.commands.job import Job
    from signoff.commands.suite_job import run_suite
    from signoff.running.selection import Filter, select
    from signoff.running.suite import SuiteOptions
    from signoff.scenario.plans import TurnPlan
    from signoff.scenario.sources import Options

    folder = Path(str(files("signoff_scenarios") / "audit")).parent
    asks = flags.person_is_there() and not scripted
    with Job() as job:
        with chdir(folder):  # so that rules are named by their file alone
            chosen = Filter(tags=["tour"] if asks else [])
            sources = select(sorted(Path().glob("*.yaml")), Options(), chosen)
            scenarios = job.resolve(sources, Options())
        if asks:  # the answers are the person's, so there are no rules and nothing to expect
            scenarios = [
                replace(s, rules=(), turns=[TurnPlan(t.say) for t in s.turns]) for s in scenarios
            ]
        run_suite(job, scenarios, Options(), SuiteOptions(), make_transport=None, verbose=True)
    print(
        "\nNext, talk to this agent with `signoff chat demo`, or to yours with `signoff chat URL`."
    )
    raise Exit(job.report.exit_code)
