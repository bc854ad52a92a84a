"""The other Python frameworks."""

from tests.interop.target import Target

_IGNORES_EDITS = {"edit": "runs the original arguments"}
_NO_GATE = dict.fromkeys(("reject", "cancel", "split", "mixed, rejected"), "its gate is gone")
_CLIENT_TOOL_CASES = "mixed", "mixed, rejected", "task steps"


def _crewai(outcome):
    return Target(
        f"CrewAI / {outcome}",
        "crewai",
        "ag-ui-crewai",
        path=f"/{outcome}",
        names_the_tool=False,
        reviews_a_batch=True,
        colour="green",
        refuses={"cancel": "first option", "edit": "offers no edits", "split": "nobody answered"},
        faults={"cancel", "malformed", "wrong-id", "race"},
    )


TARGETS = [
    Target("Pydantic AI", "pydantic_ai", "pydantic-ai-slim", faults={"repeat", "race"}),
    Target(
        "Agent Framework",
        "agent_framework",
        "agent-framework-ag-ui",
        refuses={"split": "different answers", "mixed, rejected": "Cancel the call instead"},
        faults={"split"},
    ),
    Target(
        "Agent Framework, workflow",
        "agent_framework",
        "agent-framework-ag-ui",
        path="/workflow",
        colour="green",
        refuses=_IGNORES_EDITS,
        faults={"edit"},
        untested=dict.fromkeys(_CLIENT_TOOL_CASES, "a workflow is not given the client's tools"),
    ),
    Target("ADK", "adk", "ag-ui-adk", refuses=_IGNORES_EDITS, faults={"edit"}),
    Target(
        "ADK, outcome",
        "adk --outcome structured",
        "ag-ui-adk",
        refuses=_IGNORES_EDITS,
        faults={"edit", "malformed"},
    ),
    Target(
        "Agno",
        "agno",
        "agno",
        dialect="agno",
        colour={"colour": "green"},
        refuses=_IGNORES_EDITS,
        faults={"edit", "race"},
    ),
    *map(_crewai, ("legacy", "both", "structured")),
    Target("AG2", "ag2", "ag2", colour="green", refuses={"edit": "offers no edits"}),
    Target(
        "LlamaIndex",
        "llama_index",
        "llama-index-protocols-ag-ui",
        refuses=_NO_GATE | dict.fromkeys(("approve", "edit", "two calls", "mixed"), "never used"),
        has_gate=False,
    ),
]
