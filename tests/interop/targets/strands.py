"""AWS Strands."""

from tests.interop.target import Target

_IGNORES_EDITS = {"edit": "runs the original arguments"}
_NO_YES = dict.fromkeys(("approve", "two calls", "split", "mixed"), "as a denial")

TARGETS = [
    Target(
        "Strands",
        "strands",
        "ag-ui-strands",
        colour="green",
        refuses=_IGNORES_EDITS,
        faults={"edit"},
    ),
    Target(
        "Strands, no sessions",
        "strands --no-sessions",
        "ag-ui-strands",
        colour="green",
        refuses=_IGNORES_EDITS | dict.fromkeys(("mixed", "mixed, rejected"), "SessionManager"),
        faults={"edit"},
    ),
    Target(
        "Strands, intervention",
        "strands --gate intervention",
        "ag-ui-strands",
        colour="green",
        refuses=_NO_YES | {"edit": "as a denial"},
        faults={"approve"},
    ),
]
