"""`signoff audit`."""

from typing import Annotated

from typer import Exit, Option

from signoff.commands import flags


def audit(
    paths: flags.Paths,
    yes: Annotated[bool, Option("--yes", help="Run the tools without asking first.")] = False,
    url: flags.Url = None,
    agent: flags.Agent = None,
    headers: flags.Headers = None,
    plugins: flags.Plugins = None,
    policy: flags.Policy = None,
    dialect: flags.Dialect = None,
    config: flags.Config = None,
    timeout: flags.Timeout = None,
    variables: flags.Variables = None,
    keyword: flags.Keyword = None,
    tags: flags.Tags = None,
    jobs: flags.Jobs = 1,
    start: flags.Start = None,
    start_timeout: flags.StartTimeout = 60,
    json: flags.JsonFile = None,
    junit: flags.JunitFile = None,
    html: flags.HtmlFile = None,
    reports: flags.Reports = None,
) -> None:
    """Test the agent's approval gates. Its tools really run."""
    from dataclasses import replace

    from signoff.commands.audit_job import run_audit
    from signoff.commands.job import Job
    from signoff.commands.report_files import Inputs, claim_report_files
    from signoff.running.selection import Filter, select
    from signoff.scenario.sources import Options

    report_files = claim_report_files(json, junit, html, reports, Inputs(paths, policy, config))
    with Job(report_files, start, start_timeout) as job:
        options = Options.load(
            flags.settings(url, headers, plugins, dialect, timeout, agent=agent),
            config,
            policy,
            variables=variables or (),
        )
        options = replace(options, is_audit=True)
        sources = select(paths, options, Filter(keyword, tags or ()), repeats=True)
        run_audit(job, job.resolve(sources, options), options, yes, jobs)
    raise Exit(job.report.exit_code)
