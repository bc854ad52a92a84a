"""AWS Strands."""

from tests.interop.target import Target

_IGNORES_EDITS = {"edit": "runs the original arguments"}
_NO_YES = dict.fromkeys(("approve", "two calls", "split", "mixed"), "as a denial")
_OWN_INTERRUPT = _IGNORES_EDITS | {"cancel": "truthy value"}
_NO_GATE = dict.fromkeys(("reject", "cancel", "split"), "its gate is gone")
_NO_GATE |= dict.fromkeys(("approve", "edit", "two calls"), "never used")
_MIXED = ("mixed", "mixed, rejected", "mixed, cancelled")
# The TypeScript adapter ends the run at a client tool, and reports no pause for the call beside it.
_NO_MIXED = dict.fromkeys(_MIXED, "left hanging")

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
        refuses=_IGNORES_EDITS,
        fails=dict.fromkeys(_MIXED, "SessionManager"),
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
    Target(
        "Strands, own interrupt",
        "strands --gate tool",
        "ag-ui-strands",
        dialect={"approve": {"response": True}, "reject": {"response": False}},
        colour="green",
        refuses=_OWN_INTERRUPT,
        faults={"malformed"},
    ),
    Target(
        "Strands TS, own interrupt",
        "node/strands/strands",
        "@ag-ui/aws-strands",
        "/tool",
        dialect={"approve": True, "reject": False},
        refuses=_OWN_INTERRUPT,
        fails=_NO_MIXED,
        faults={"cancel", "malformed"},
    ),
    Target(
        "Strands TS, intervention",
        "node/strands/strands",
        "@ag-ui/aws-strands",
        refuses=_NO_GATE,
        fails=_NO_MIXED,
        has_gate=False,
    ),
]
