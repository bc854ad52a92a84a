"""An audit as the user sees it: what it will do, then a table, then each fault."""

import asyncio
import shutil
from collections.abc import Sequence
from itertools import groupby

from signoff.audit.auditor import MAX_CONVERSATIONS, MAX_TOOL_RUNS, Auditor
from signoff.audit.parallel import why_not_parallel
from signoff.audit.transport import repeating_transport
from signoff.commands.flags import person_is_there
from signoff.commands.job import Job
from signoff.commands.log import Colour, Log
from signoff.errors import ExpectationError, SignoffError, UsageError
from signoff.results.model import ProbeResult, Report
from signoff.running.session import Session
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
        f"{passes * MAX_TOOL_RUNS} times for each approval. To reach an approval, it also repeats "
        f"all that comes before it in the scenario, up to {passes * MAX_CONVERSATIONS} times."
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
    gates = report.gates
    indent = max(len(row[0].tool) for row in gates) + 4
    # As many probes side by side as fit; the rest go in further tables.
    room = shutil.get_terminal_size((120, 24)).columns - indent
    tables: list[list[int]] = [[]]
    for n, probe in enumerate(gates[0]):
        if tables[-1] and sum(_width(gates[0][m]) for m in tables[-1]) + _width(probe) > room:
            tables.append([])
        tables[-1].append(n)
    for columns in tables:
        _show_table([[row[n] for n in columns] for row in gates], indent, log)
    for probe in report.probes:
        if probe.status == "fault":
            _show_fault(probe, log)
    skipped = (
        f"{probe.name}: {probe.detail}" for probe in report.probes if probe.status == "skipped"
    )
    for reason in dict.fromkeys(skipped):
        log.line((f"- {reason}", "dim"))
    log.line((report.totals, "red" if report.exit_code else "green"))


def _show_table(rows: list[list[ProbeResult]], indent: int, log: Log) -> None:
    log.line((" " * indent + "".join(probe.name.ljust(_width(probe)) for probe in rows[0]), "bold"))
    for _, own_rows in groupby(rows, lambda row: (row[0].file, row[0].scenario)):
        for n, row in enumerate(own_rows):
            if n == 0:
                log.line(row[0].scenario)
            cells = ((_CELLS[p.verdict][0].ljust(_width(p)), _CELLS[p.verdict][1]) for p in row)
            log.line(f"  {row[0].tool}".ljust(indent), *cells)
    log.line()


def _width(probe: ProbeResult) -> int:
    return max(len(probe.name), len("FAULT")) + 1


def _show_fault(probe: ProbeResult, log: Log) -> None:
    label: tuple[str, Colour] = ("accepted fault", "yellow") if probe.accepted else ("FAULT", "red")
    log.line(label, f" {probe.name} on {probe.tool} ({probe.scenario})")
    log.prose(probe.detail, "  ")
    if request := probe.request:
        last = {"resume": request["resume"]} if "resume" in request else request["messages"][-1]
        log.line((f"  sent: {brief(last, 600)}", "dim"))
    log.line()
