"""The tables in the docs, from what `make interop` asserts: python -m tests.interop.tables"""

from itertools import groupby

from tests.interop.cases import CASES
from tests.interop.targets import TARGETS


def _table(heading, row):
    """LangGraph's three ways of reporting a pause share a row, as long as they agree."""
    rows = [(target.label.split(" / ")[0], target.version, *row(target)) for target in TARGETS]
    lines = [("Server", "Version", *heading), ("---",) * (len(heading) + 2)]
    lines += [cells for cells, _ in groupby(rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def support():
    def cell(target, case):
        if case not in target.refuses:
            return "yes"
        return "refused" if target.has_gate and "Session" not in target.refuses[case] else "fails"

    return _table(list(CASES), lambda target: [cell(target, case) for case in CASES])


def audit():
    def faults(target):
        held = "none" if target.has_gate else "no gate to probe"
        return [", ".join(f"`{name}`" for name in sorted(target.faults)) or held]

    return _table(["Faults"], faults)


if __name__ == "__main__":
    print(support(), audit(), sep="\n\n")
