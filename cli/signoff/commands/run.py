"""`signoff run`: its flags, and the choice of scenarios. `suite_job` runs them."""

import re
from pathlib import Path
from typing import Annotated

from typer import Exit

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
        suite_options = SuiteOptions(jobs, repeat, _parse_min_pass(min_pass, repeat), fail_fast)
        settings = flags.settings(url, headers, plugins, dialect, timeout, agent=agent, log=log)
        options = Options.load(settings, config, policy, auto, replay is not None, variables or ())
        chosen = Filter(keyword, tags or (), _parse_shard(shard))
        scenarios = job.resolve(select(paths, options, chosen, repeats=repeat > 1), options)
        make_transport = None
        if record or replay:
            from signoff.recording.transports import transports_for

            make_transport = transports_for(find_scenarios(paths, options), record, replay)
        run_suite(job, scenarios, options, suite_options, make_transport, verbose)
        if all(scenario.skip for scenario in scenarios):
            # One shard may have only skipped scenarios, as long as another has something to run.
            of_all_shards = select(paths, options, Filter(keyword, tags or ()))
            if all(source.spec.skip for source in of_all_shards):
                raise UsageError("every scenario is skipped, so nothing was tested")
    raise Exit(job.report.exit_code)


def _parse_shard(text: str) -> tuple[int, int]:
    """`2/4` as (2, 4)."""
    if found := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text):
        index, count = int(found[1]), int(found[2])
        if 1 <= index <= count:
            return index, count
    raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text}")


def _parse_min_pass(text: str | None, repeat: int) -> int | None:
    """How many repeats must pass, from a count (`4`), a percentage (`80%`) or a share (`0.8`)."""
    if text is None:
        return None
    from fractions import Fraction  # exact, where a float would make 7% of 100 repeats need 8
    from math import ceil

    if found := re.fullmatch(r"(\d{0,9}\.?\d{1,9})(%?)", text):
        number, percent_sign = found.groups()
        if text.isdigit():
            count = int(text)
        else:
            share = Fraction(number) / 100 if percent_sign else Fraction(number)
            count = ceil(share * repeat)
        if 1 <= count <= repeat:
            return count
    raise UsageError(
        f"--min-pass takes a count from 1 to --repeat, or a share such as 80%, not {text}"
    )
