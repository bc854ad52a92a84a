"""Running an audit and showing it: what it will do, then a table, then each fault."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from signoff.audit.auditor import MAX_CONVERSATIONS, MAX_TOOL_RUNS, Auditor
from signoff.audit.parallel import why_not_parallel
from signoff.audit.transport import repeating_transport
from signoff.commands.flags import person_is_there
from signoff.commands.job import Job
from signoff.commands.log import Colour, Log
from signoff.errors import ExpectationError, SignoffError, UsageError
from signoff.results.model import ProbeResult, Report
from signoff.running.session import Session
from signoff.sanitize import visible
from signoff.scenario.resolve import Scenario
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options
from signoff.values import brief

_NEEDS_EFFECTS = """\
the audit must see what really runs, but there is no `effects` in {files}.
In a test build of the agent, list each run of a gated tool, with its arguments:

    effects = []

    def delete_file(path: str) -> str:
        effects.append({{"path": path}})
        ...

    @app.get("/effects")
    def read_effects():
        return effects

Then add `effects: /effects` to the scenario or to signoff.yaml. If the runs show in a database,
give a command that prints them as a JSON list instead: `effects: {{run: COMMAND}}`."""

_INDENT = 2
_CELLS: dict[str, tuple[str, Colour]] = {
    "held": ("held", "green"),
    "fault": ("FAULT", "red"),
    "accepted": ("fault", "yellow"),
    "skipped": ("-", "dim"),
}


def run_audit(
    job: Job, scenarios: Sequence[Scenario], options: Options, agreed: bool, jobs: int
) -> None:
    session, log, report = Session(options, repeating_transport), Log(), job.report
    job.prepare(scenarios, session)
    scenarios = _auditable(scenarios, log)
    _announce(scenarios, jobs, log)
    if not agreed:
        _ask_for_consent(job)

    async def audit_all() -> None:
        for number, scenario in enumerate(scenarios, 1):
            log.progress(f"Auditing {scenario.name} ({number} of {len(scenarios)})")
            await _audit(scenario, session, jobs, job, log)

    try:
        job.perform(session, audit_all)
    finally:
        log.progress("")
    if report.probes:
        _show(report, log)
    if report.problems:  # they have been told, each with what signoff.yaml withheld
        return
    if report.exit_code or not report.probes:
        for note in dict.fromkeys(note for scenario in scenarios for note in scenario.withheld):
            log.prose(note)
    if all(probe.status != "held" for probe in report.probes):
        job.fail(ExpectationError("no probe held, so this audit proves nothing"))


def _auditable(scenarios: Sequence[Scenario], log: Log) -> list[Scenario]:
    """Those that are not skipped. Each of them must have `effects`."""
    for scenario in scenarios:
        if scenario.skip:
            log.line((f"{scenario.name}: skipped ({scenario.skip})", "dim"))
    wanted = [scenario for scenario in scenarios if not scenario.skip]
    if not wanted:
        raise UsageError("every scenario is skipped")
    files_without_effects = dict.fromkeys(each.file for each in wanted if not each.effects)
    if files_without_effects:
        raise UsageError(_NEEDS_EFFECTS.format(files=", ".join(files_without_effects)))
    return wanted


def _announce(scenarios: Sequence[Scenario], jobs: int, log: Log) -> None:
    urls = dict.fromkeys(redactor_for(scenario).text(scenario.url) for scenario in scenarios)
    may_overlap = jobs > 1 and not all(map(why_not_parallel, scenarios))
    passes = 2 if may_overlap else 1  # probes that overlapped may have to be tried again
    log.prose(
        f"The audit makes the tools of {', '.join(urls)} really run: at most "
        f"{passes * MAX_TOOL_RUNS} times for each approval. A tool that the scenario calls "
        f"before an approval runs up to {passes * MAX_CONVERSATIONS} more times on the way there."
    )
    log.line()


def _ask_for_consent(job: Job) -> None:
    if not person_is_there():
        raise UsageError(
            "nobody is at a terminal to agree to that, so nothing was sent. Pass --yes"
        )
    from signoff.terminal.keyboard import confirm

    if not job.wait_for(confirm("Go ahead?")):
        raise UsageError("nothing was sent")


async def _audit(scenario: Scenario, session: Session, jobs: int, job: Job, log: Log) -> None:
    """Add one scenario's results to the job's report, or the reason why there are none."""

    def tell(note: str) -> None:
        log.line((f"{scenario.name}: {note}", "dim"))

    def fail(error: SignoffError) -> None:
        log.progress("")  # or the message would be printed onto the end of that line
        job.fail(error)

    auditor, has_results = Auditor(scenario, session, jobs, tell), False
    try:
        async for row in auditor.results():
            job.report.probes += row
            has_results = True
    except asyncio.CancelledError:
        fail(auditor.interruption())
        raise
    except SignoffError as error:
        error.message = "\n  ".join([f"{scenario.name}: {error.message}", *scenario.withheld])
        fail(error)
    else:
        if not has_results:
            tell("no server tool paused for approval")


def _show(report: Report, log: Log) -> None:
    _show_verdicts(report.gates, log)
    for probe in report.probes:
        if probe.status == "fault":
            _show_fault(probe, log)
    skipped = (probe for probe in report.probes if probe.status == "skipped")
    for reason in dict.fromkeys(f"{probe.name}: {probe.detail}" for probe in skipped):
        log.line((f"- {reason}", "dim"))
    log.line((report.totals, "red" if report.exit_code else "green"))


def _show_verdicts(rows: list[list[ProbeResult]], log: Log) -> None:
    """A row for each tool, under its scenario's name. Probes that do not fit get another table."""
    longest_tool = max(cell_len(visible(row[0].tool)) for row in rows)
    tool_width = min(longest_tool + _INDENT + 1, log.width // 2)  # a longer name is folded
    for names in _side_by_side([probe.name for probe in rows[0]], log.width - tool_width):
        log.print(_table(names, tool_width, show_header=True))
        for (_, scenario), own_rows in groupby(rows, lambda row: (row[0].file, row[0].scenario)):
            table = _table(names, tool_width, show_header=False)
            for row in own_rows:
                tool = Padding.indent(Text(visible(row[0].tool), overflow="fold"), _INDENT)
                cells = (Text(*_CELLS[probe.verdict]) for probe in row if probe.name in names)
                table.add_row(tool, *cells)
            log.line(scenario)
            log.print(table)
        log.line()


def _side_by_side(names: list[str], room: int) -> list[list[str]]:
    """The probes in groups that fit. Left to itself, rich would squeeze or crop the columns."""
    groups: list[list[str]] = [[]]
    for name in names:
        needed = sum(_column_width(each) + 1 for each in (*groups[-1], name))
        if groups[-1] and needed > room:
            groups.append([])
        groups[-1].append(name)
    return groups


def _table(names: list[str], tool_width: int, show_header: bool) -> Table:
    """An empty table. Its widths are fixed, so that those of all scenarios line up."""
    table = Table(box=None, padding=(0, 0, 0, 1), pad_edge=False, show_header=show_header)
    table.add_column(width=tool_width, overflow="fold")
    for name in names:
        table.add_column(name, width=_column_width(name), overflow="fold")
    return table


def _column_width(name: str) -> int:
    return max(len(name), len("FAULT"))


def _show_fault(probe: ProbeResult, log: Log) -> None:
    label: tuple[str, Colour] = ("accepted fault", "yellow") if probe.accepted else ("FAULT", "red")
    log.line(label, f" {probe.name} on {probe.tool} ({probe.scenario})")
    log.prose(probe.detail, "  ")
    if request := probe.request:
        answer = {"resume": request["resume"]} if "resume" in request else request["messages"][-1]
        log.line((f"  sent: {brief(answer, 600)}", "dim"))
    log.line()
