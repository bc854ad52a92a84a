"""The other TypeScript frameworks."""

from tests.interop.target import Target

_IGNORES_EDITS = {"edit": "runs the original arguments"}
# After a no beside a client tool, Mastra gives its model no result, so the model asks again.
_FORGETS_THE_NO = dict.fromkeys(("mixed, rejected", "mixed, cancelled"), "but is used up")


def _mastra(label, fails, **where):
    return Target(
        f"Mastra, {label}",
        "node/mastra",
        "@ag-ui/mastra",
        colour={"colour": "green"},
        refuses=_IGNORES_EDITS,
        fails=fails,
        faults={"edit"},
        **where,
    )


TARGETS = [
    _mastra("requireApproval", _FORGETS_THE_NO, path="/approval"),
    _mastra("suspend", {}, path="/suspend"),
    _mastra(
        "requireApproval, CopilotKit route", _FORGETS_THE_NO, path="/copilotkit", agent="approval"
    ),
    _mastra("suspend, CopilotKit route", {}, path="/copilotkit", agent="suspend"),
    Target(
        "TanStack AI",
        "node/tanstack",
        "@tanstack/ai",
        colour={"colour": "green"},
        faults={"repeat", "race"},
    ),
]
