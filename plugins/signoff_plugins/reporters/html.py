"""One page that needs nothing else: no scripts, no fonts, no requests."""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from signoff import Entry, ProbeResult, Report, ScenarioResult, TurnResult, visible

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class _Html(str):
    """Markup of ours. Any other text is escaped on its way into a tag."""


def _tag(name: str, *children: str, **attributes: str) -> _Html:
    opening = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(c if isinstance(c, _Html) else escape(visible(c)) for c in children)
    return _Html(f"<{name}{opening}>{inside}</{name}>")


def render(report: Report) -> str:
    verdict = "passed" if report.exit_code == 0 else "failed"
    body = _tag(
        "main",
        _tag("h1", "signoff ", _badge(verdict)),
        _tag("p", report.totals, class_="note"),
        *(_tag("pre", problem.message, class_="problem") for problem in report.problems),
        *(_note(f"{r.name}: {r.passed} of {r.runs} repeats passed") for r in report.pass_rates),
        *_audit(report),
        *map(_scenario, sorted(report.scenarios, key=lambda result: result.passed)),
        *(_note(f"Not run: {file}") for file in report.not_run),
        *(_note(f"This rule matched nothing: {rule}") for rule in report.unused_rules),
    )
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>signoff: {verdict}</title><style>{style}</style>\n{body}\n</html>\n"
    )


def _scenario(result: ScenarioResult) -> _Html:
    repeat = f" · repeat {result.repeat}" if result.repeat > 1 else ""
    facts = _tag("span", f"{result.file}{repeat} · {result.seconds:.2f} s", class_="note")
    return _tag(
        "details",
        _tag("summary", _badge(result.status), " ", _tag("b", result.name), " ", facts),
        *(_tag("pre", problem.message, class_="problem") for problem in result.problems),
        *(_tag("pre", warning, class_="warning") for warning in result.warnings),
        *map(_turn, result.turns),
        **({} if result.passed else {"open": ""}),
    )


def _turn(turn: TurnResult) -> _Html:
    rows = [_row("you", _tag("pre", turn.say)), *map(_entry, turn.transcript)]
    if turn.first_token_seconds is not None:
        rows.append(
            _row("timing", _note(f"first token after {turn.first_token_seconds * 1000:.0f} ms"))
        )
    return _tag("section", *rows)


def _entry(entry: Entry) -> _Html:
    parts = [_tag("pre", entry.text)]
    if entry.outcome:
        status = entry.decision.status if entry.decision and entry.sent else "open"
        parts.append(_tag("p", entry.outcome, class_=f"decision {status}"))
    if entry.result is not None:
        parts.append(_tag("pre", f"→ {entry.result}", class_="note"))
    return _row("agent" if entry.kind == "text" else entry.kind, *parts)


def _audit(report: Report) -> Iterator[_Html]:
    if not report.probes:
        return
    gates = report.gates
    names = [probe.name for probe in gates[0]]
    rows = [
        _tag(
            "tr",
            _tag("th", probes[0].tool, _note(probes[0].scenario)),
            *(_tag("td", _badge(probe.verdict), title=visible(probe.detail)) for probe in probes),
        )
        for probes in gates
    ]
    heading = _tag("tr", *(_tag("th", name) for name in ("tool", *names)))
    yield _tag("div", _tag("table", heading, *rows), class_="wide")
    yield from (_fault(probe) for probe in report.probes if probe.status == "fault")


def _fault(probe: ProbeResult) -> _Html:
    request = json.dumps(probe.request, indent=2, ensure_ascii=False)
    return _tag(
        "details",
        _tag("summary", _badge(probe.verdict), " ", _tag("b", f"{probe.tool}: {probe.name}")),
        _tag("pre", probe.detail, class_="problem"),
        _tag("details", _tag("summary", "The request"), _tag("pre", request)),
        open="",
    )


def _row(label: str, *content: _Html) -> _Html:
    return _tag(
        "div", _tag("span", label, class_="note"), _tag("div", *content), class_=f"row {label}"
    )


def _badge(status: str) -> _Html:
    return _tag("span", status, class_=f"badge {status}")


def _note(text: str) -> _Html:
    return _tag("p", text, class_="note")
