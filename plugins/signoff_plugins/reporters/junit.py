"""JUnit XML. What exits 1 is a failure; what exits otherwise is an error."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from signoff import Report, visible


def render(report: Report) -> str:
    cases = list(_cases(report))
    _number_repeats(cases)
    outcomes = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {
        key: str(sum(c.find(tag) is not None for c in cases)) for key, tag in outcomes.items()
    }
    totals |= {"name": "signoff", "tests": str(len(cases)), "time": f"{report.seconds:.3f}"}
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals).extend(cases)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _cases(report: Report) -> Iterator[Element]:
    for result in report.scenarios:
        is_repeated = report.pass_rates and result.status != "skipped"
        name = f"{result.name} [{result.repeat}]" if is_repeated else result.name
        case = _case(name, result.file, result.seconds)
        if result.status == "skipped":
            _outcome(case, "skipped", "skip", result.skip or "")
        elif result.problems:
            tag = {"failed": "failure", "error": "error"}[result.status]
            worst = max(result.problems, key=lambda problem: problem.exit_code)
            tag = "skipped" if result.tolerated else tag
            _outcome(case, tag, worst.kind, worst.message, result.explanation)
        if notes := "\n".join(filter(None, [result.description, *result.warnings])):
            SubElement(case, "system-out").text = visible(notes)
        yield case
    for file in report.not_run:
        yield _outcome(_case(file, file), "skipped", "not run", "the suite stopped before it")
    for probe in report.probes:
        case = _case(f"{probe.scenario}: {probe.tool}: {probe.name}", probe.file)
        if probe.status != "held":
            tag = "failure" if probe.status == "fault" and not probe.accepted else "skipped"
            _outcome(case, tag, probe.status, probe.detail)
        yield case
    for problem in report.problems:
        tag = "failure" if problem.exit_code == 1 else "error"
        yield _outcome(
            _case("signoff", problem.file or "signoff"), tag, problem.kind, problem.message
        )


def _number_repeats(cases: list[Element]) -> None:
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


def _outcome(case: Element, tag: str, kind: str, message: str, details: str = "") -> Element:
    headline = visible(message.partition("\n")[0])
    SubElement(case, tag, type=kind, message=headline).text = visible(details or message)
    return case
