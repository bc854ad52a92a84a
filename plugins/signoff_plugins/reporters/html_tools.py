"""The HTML report's table of each tool against what came of its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from signoff import Report
from signoff_plugins.reporters.markup import Html, note, tag

_HEADINGS = {
    "approved": "approved",
    "rejected": "rejected",
    "ungated": "ran with no pause",
    "unfinished": "unfinished",
}
_MAX_NAMES = 20


def tool_table(report: Report) -> Iterator[Html]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    ungated_in: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for result in report.scenarios:
        for call in (call for turn in result.turns for call in turn.calls):
            counts[call.tool][call.status] += 1
            if call.status == "ungated":
                ungated_in[call.tool][f"{result.name} ({result.file})"] = None
    if not counts:
        return
    tools = sorted(counts, key=lambda tool: (_rank(counts[tool]), tool))
    has_unfinished = any(each["unfinished"] for each in counts.values())
    columns = [status for status in _HEADINGS if status != "unfinished" or has_unfinished]
    heading = tag("tr", tag("th", "tool"), *(tag("th", _HEADINGS[status]) for status in columns))
    rows = (_row(tool, columns, counts[tool], list(ungated_in[tool])) for tool in tools)
    yield tag("div", tag("table", heading, *rows, class_="tools"), class_="wide")


def _rank(counts: Counter[str]) -> int:
    """The place in the table: tools that paused only sometimes, then never, then always."""
    if _is_mixed(counts):
        return 0
    return 1 if counts["ungated"] else 2


def _is_mixed(counts: Counter[str]) -> bool:
    """Whether a tool has a gate, and also ran without it."""
    return bool(counts["ungated"] and (counts["approved"] or counts["rejected"]))


def _row(tool: str, columns: list[str], counts: Counter[str], ungated_in: list[str]) -> Html:
    cells = (
        tag("td", str(counts[status]), class_=status if counts[status] else "note")
        for status in columns
    )
    name = tool or "(no name)"
    if not ungated_in:
        return tag("tr", tag("th", name), *cells)
    is_mixed = _is_mixed(counts)
    remark = tag("span", "paused only sometimes" if is_mixed else "never paused", class_="note")
    names = ungated_in[:_MAX_NAMES]
    if more := len(ungated_in) - len(names):
        names.append(f"… and {more} more")
    summary = tag("summary", name, " ", remark)
    where = tag("details", summary, note("It ran with no pause in:"), *map(note, names))
    return tag("tr", tag("th", where), *cells, class_="mixed" if is_mixed else "gateless")
