"""The HTML report: one page that needs no scripts, fonts or requests."""

import json
from collections.abc import Iterator
from importlib.resources import files

from signoff import ProbeResult, Report, visible
from signoff_plugins.reporters.html_scenarios import scenario_list
from signoff_plugins.reporters.html_tools import tool_table
from signoff_plugins.reporters.markup import Html, badge, note, tag

_CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render(report: Report) -> str:
    verdict = "passed" if report.exit_code == 0 else "failed"
    body = tag(
        "main",
        tag("h1", "signoff ", badge(verdict)),
        tag("p", report.totals, class_="note"),
        *(tag("pre", problem.message, class_="problem") for problem in report.problems),
        *tool_table(report),
        *_audit(report),
        *scenario_list(report),
        *(note(f"Not run: {file}") for file in report.not_run),
        *(note(f"This rule matched nothing: {rule}") for rule in report.unused_rules),
    )
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">'
        f"<title>signoff: {verdict}</title><style>{style}</style>\n{body}\n</html>\n"
    )


def _audit(report: Report) -> Iterator[Html]:
    if not report.probes:
        return
    gates = report.gates
    names = [probe.name for probe in gates[0]]
    rows = [
        tag(
            "tr",
            tag("th", probes[0].tool, note(probes[0].scenario)),
            *(tag("td", badge(probe.verdict), title=visible(probe.detail)) for probe in probes),
        )
        for probes in gates
    ]
    heading = tag("tr", *(tag("th", name) for name in ("tool", *names)))
    yield tag("div", tag("table", heading, *rows), class_="wide")
    yield from (_fault(probe) for probe in report.probes if probe.status == "fault")


def _fault(probe: ProbeResult) -> Html:
    request = json.dumps(probe.request, indent=2, ensure_ascii=False)
    return tag(
        "details",
        tag("summary", badge(probe.verdict), " ", tag("b", f"{probe.tool}: {probe.name}")),
        tag("pre", probe.detail, class_="problem"),
        tag("details", tag("summary", "The request"), tag("pre", request)),
        class_="fold",
        open="",
    )
