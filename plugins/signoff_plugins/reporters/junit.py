"""The JUnit XML report. A failed scenario is a `failure`; one that broke is an `error`."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from signoff import ProbeResult, Report, ScenarioResult, visible


def render(report: Report) -> str:
    cases = list(_cases(report))
    _number_duplicates(cases)
    totals = {
        "failures": _count(cases, "failure"),
        "errors": _count(cases, "error"),
        "skipped": _count(cases, "skipped"),
        "name": "signoff",
        "tests": str(len(cases)),
        "time": f"{report.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals).extend(cases)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _count(cases: list[Element], outcome: str) -> str:
    return str(sum(case.find(outcome) is not None for case in cases))


def _cases(report: Report) -> Iterator[Element]:
    has_repeats = bool(report.pass_rates)
    for result in report.scenarios:
        yield _scenario_case(result, has_repeats)
    for file in report.not_run:
        yield _add_outcome(_case(file, file), "skipped", "not run", "the suite stopped before it")
    yield from map(_probe_case, report.probes)
    for problem in report.problems:
        case = _case("signoff", problem.file or "signoff")
        tag = "failure" if problem.exit_code == 1 else "error"
        yield _add_outcome(case, tag, problem.kind, problem.message)


def _scenario_case(result: ScenarioResult, has_repeats: bool) -> Element:
    is_repeated = has_repeats and result.status != "skipped"
    name = f"{result.name} [{result.repeat}]" if is_repeated else result.name
    case = _case(name, result.file, result.seconds)
    if result.status == "skipped":
        _add_outcome(case, "skipped", "skip", result.skip or "")
    elif result.problems:
        worst = max(result.problems, key=lambda problem: problem.exit_code)
        tag = "failure" if result.status == "failed" else "error"
        if result.tolerated:  # --min-pass allows it, so it must not turn the build red
            tag = "skipped"
        _add_outcome(case, tag, worst.kind, worst.message, result.explanation)
    if notes := "\n".join(filter(None, [result.description, *result.warnings])):
        SubElement(case, "system-out").text = visible(notes)
    return case


def _probe_case(probe: ProbeResult) -> Element:
    case = _case(f"{probe.scenario}: {probe.tool}: {probe.name}", probe.file)
    if probe.status != "held":
        is_failure = probe.status == "fault" and not probe.accepted
        _add_outcome(case, "failure" if is_failure else "skipped", probe.status, probe.detail)
    return case


def _number_duplicates(cases: list[Element]) -> None:
    """Add "(2)" and so on to a name that repeats in a file, since GitLab keeps only the first."""
    taken = {(case.attrib["file"], case.attrib["name"]) for case in cases}
    latest: dict[tuple[str, str], int] = {}
    for case in cases:
        file, name = key = case.attrib["file"], case.attrib["name"]
        number = latest.get(key, 0) + 1
        if number > 1:
            while (file, f"{name} ({number})") in taken:
                number += 1
            case.set("name", f"{name} ({number})")
        latest[key] = number


def _case(name: str, file: str, seconds: float = 0) -> Element:
    file = visible(file)
    return Element("testcase", name=visible(name), classname=file, file=file, time=f"{seconds:.3f}")


def _add_outcome(case: Element, tag: str, kind: str, message: str, details: str = "") -> Element:
    headline = visible(message.partition("\n")[0])
    SubElement(case, tag, type=kind, message=headline).text = visible(details or message)
    return case
