"""The HTML report's scenarios, worst first: a file holds its cases, and a case its repeats."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

from signoff import Entry, Report, ScenarioResult, TurnResult
from signoff_plugins.reporters.markup import Html, badge, note, tag

_WORST_FIRST = ("error", "failed", "tolerated", "skipped", "passed")
_MAX_OPEN = 5


def scenario_list(report: Report) -> Iterator[Html]:
    for n, results in enumerate(_groups(report.scenarios, lambda result: result.file)):
        is_open = n < _MAX_OPEN  # hundreds of open transcripts would bury the list
        has_cases = any(result.case is not None for result in results)
        yield _cases(results, is_open) if has_cases else _repeats(results, is_open, results[0].file)


def _groups(
    results: list[ScenarioResult], key: Callable[[ScenarioResult], str]
) -> list[list[ScenarioResult]]:
    """The results grouped by a key, with the worst group first."""
    groups: dict[str, list[ScenarioResult]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return sorted(groups.values(), key=lambda group: _WORST_FIRST.index(_status(group)))


def _status(results: list[ScenarioResult]) -> str:
    """The worst status of the results. Only a group in which nothing ran is skipped."""
    ran = ("tolerated" if r.tolerated else r.status for r in results if r.status != "skipped")
    return min(ran, key=_WORST_FIRST.index, default="skipped")


def _cases(results: list[ScenarioResult], is_open: bool) -> Html:
    cases = _groups(results, lambda result: result.name)
    counts = Counter(map(_status, cases))
    facts = "cases: " + ", ".join(f"{count} {status}" for status, count in counts.items())
    inside = [_repeats(case, is_open and n == 0) for n, case in enumerate(cases)]
    passed = counts["passed"]
    if 1 < passed < len(cases):  # they come last, and would push the next failure off the screen
        folded = _collapsible(cases[-1], f"{passed} cases", [], False, *inside[-passed:])
        inside[-passed:] = [folded]
    return _collapsible(results, results[0].file, [facts], is_open, *inside)


def _repeats(results: list[ScenarioResult], is_open: bool, file: str = "") -> Html:
    first = results[0]
    about = [tag("p", first.description, class_="description")] if first.description else []
    if first.case is not None:
        case = json.dumps(first.case, ensure_ascii=False, default=str)
        about.append(tag("pre", f"case: {case}", class_="note"))
    if first.status == "skipped":
        return _collapsible(results, first.name, [file, first.skip or ""], False, *about)
    if len(results) == 1:
        return _collapsible(
            results, first.name, [file, *_facts(first)], is_open, *about, *_run_details(first)
        )
    passed = sum(result.passed for result in results)
    rate = f"{passed} of {len(results)} repeats passed ({passed / len(results):.0%})"
    repeats = []
    failures_first = sorted(results, key=lambda result: result.passed)
    for n, result in enumerate(failures_first):
        title, details = f"repeat {result.repeat}", _run_details(result)
        repeats.append(_collapsible([result], title, _facts(result), is_open and n == 0, *details))
    return _collapsible(results, first.name, [rate, file], is_open, *about, *repeats)


def _collapsible(
    results: list[ScenarioResult], title: str, facts: list[str], is_open: bool, *inside: Html
) -> Html:
    """One line that unfolds. Only a failure starts unfolded."""
    status = _status(results)
    remark = tag("span", " · ".join(filter(None, facts)), class_="note")
    summary = tag("summary", badge(status), " ", tag("b", title), " ", remark)
    opened = {"open": ""} if is_open and status in ("error", "failed") else {}
    return tag("details", summary, *inside, class_="fold", **opened)


def _facts(result: ScenarioResult) -> list[str]:
    return [f"{result.seconds:.2f} s", *dict.fromkeys(each.kind for each in result.problems)]


def _run_details(result: ScenarioResult) -> Iterator[Html]:
    yield from (tag("pre", problem.message, class_="problem") for problem in result.problems)
    yield from (tag("pre", warning, class_="warning") for warning in result.warnings)
    started = [f"started: {result.started_at}"] if result.started_at else []
    yield tag("pre", "\n".join(result.trace + started), class_="note")
    yield from map(_turn, result.turns)


def _turn(turn: TurnResult) -> Html:
    rows = [_row("you", tag("pre", turn.say))]
    rows += [_row("attached", tag("pre", attachment)) for attachment in turn.attached]
    rows += map(_entry, turn.transcript)
    if turn.first_token_seconds is not None:
        milliseconds = turn.first_token_seconds * 1000
        rows.append(_row("timing", note(f"first token after {milliseconds:.0f} ms")))
    return tag("section", *rows)


def _entry(entry: Entry) -> Html:
    parts = [tag("pre", entry.text)]
    if entry.outcome:
        status = entry.decision.status if entry.decision and entry.sent else "open"
        parts.append(tag("p", entry.outcome, class_=f"decision {status}"))
    if entry.result is not None:
        parts.append(tag("pre", f"→ {entry.result}", class_="note"))
    return _row("agent" if entry.kind == "text" else entry.kind, *parts)


def _row(label: str, *content: Html) -> Html:
    return tag(
        "div", tag("span", label, class_="note"), tag("div", *content), class_=f"row {label}"
    )
