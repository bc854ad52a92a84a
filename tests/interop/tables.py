"""`make tables`: the tables in the docs, from what `make interop` asserts."""

import re
from itertools import groupby

from tests.interop.cases import CASES
from tests.interop.targets import TARGETS
from tests.support import ROOT


def _table(heading, row):
    """LangGraph's three ways of reporting a pause share a row, as long as they agree."""
    rows = [(target.label.split(" / ")[0], target.version, *row(target)) for target in TARGETS]
    lines = [("Server", "Version", *heading), ("---",) * (len(heading) + 2)]
    lines += [cells for cells, _ in groupby(rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def support():
    def cell(target, case):
        if case in target.untested:
            return "-"
        if case in target.refuses:
            return "refused" if target.has_gate else "fails"
        return "fails" if case in target.fails else "yes"

    return _table(list(CASES), lambda target: [cell(target, case) for case in CASES])


def audit():
    def faults(target):
        if "audit" in target.untested:
            return [target.untested["audit"]]
        held = "none" if target.has_gate else "no gate to probe"
        return [", ".join(f"`{name}`" for name in sorted(target.faults)) or held]

    return _table(["Faults"], faults)


if __name__ == "__main__":
    for page, table in (("frameworks", support()), ("audit", audit())):
        path = ROOT / "docs" / f"{page}.md"
        old = re.search(r"(?m)^\| Server \| Version .*(\n\|.*)*", path.read_text())[0]
        path.write_text(path.read_text().replace(old, table))
