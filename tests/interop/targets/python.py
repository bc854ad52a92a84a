"""The Python frameworks."""

from tests.interop.target import Target


def _langgraph(gate, label, **facts):
    for outcome in ("legacy", "both", "structured"):
        command = f"langgraph --gate {gate} --outcome {outcome}"
        yield Target(f"{label} / {outcome}", command, "ag-ui-langgraph", **facts)


_IGNORES_EDITS = {"edit": "runs the original arguments"}
_MIDDLEWARE = {"refuses": {"cancel": "Reject it instead"}, "faults": {"wrong-id", "race"}}
_BARE = {"cancel": "truthy value", "edit": "offers no edits"}
_NO_GATE = dict.fromkeys(("reject", "cancel", "split", "mixed, rejected"), "its gate is gone")
_NO_YES = dict.fromkeys(("approve", "two calls", "split", "mixed"), "as a denial")

TARGETS = [
    Target("Pydantic AI", "pydantic_ai", "pydantic-ai-slim", faults={"repeat", "race"}),
    Target(
        "Agent Framework",
        "agent_framework",
        "agent-framework-ag-ui",
        refuses={"split": "different answers", "mixed, rejected": "Cancel the call instead"},
        faults={"split"},
    ),
    *_langgraph("middleware", "LangChain, batched", **_MIDDLEWARE),
    *_langgraph("per-call", "LangChain, per call", **_MIDDLEWARE),
    *_langgraph(
        "interrupt",
        "LangGraph interrupt()",
        dialect={"approve": {"approved": True}, "reject": {"approved": False}},
        names_the_tool=False,
        refuses=_BARE,
        faults={"wrong-id", "race"},
    ),
    *_langgraph(
        "truthy",
        "LangGraph truthy gate",
        dialect={"approve": True, "reject": False},
        names_the_tool=False,
        refuses=_BARE,
        faults={"wrong-id", "race", "cancel", "malformed"},
    ),
    Target("Strands", "strands", "ag-ui-strands", refuses=_IGNORES_EDITS, faults={"edit"}),
    Target(
        "Strands, no sessions",
        "strands --no-sessions",
        "ag-ui-strands",
        refuses=_IGNORES_EDITS | dict.fromkeys(("mixed", "mixed, rejected"), "SessionManager"),
        faults={"edit"},
    ),
    Target(
        "Strands, intervention",
        "strands --gate intervention",
        "ag-ui-strands",
        refuses=_NO_YES | {"edit": "as a denial"},
        faults={"approve"},
    ),
    Target("ADK", "adk", "ag-ui-adk", refuses=_IGNORES_EDITS, faults={"edit"}),
    Target(
        "ADK, outcome",
        "adk --outcome structured",
        "ag-ui-adk",
        refuses=_IGNORES_EDITS,
        faults={"edit", "malformed"},
    ),
    Target("Agno", "agno", "agno", dialect="agno", refuses=_IGNORES_EDITS, faults={"edit", "race"}),
    Target("AG2", "ag2", "ag2", refuses={"edit": "offers no edits"}),
    Target(
        "LlamaIndex",
        "llama_index",
        "llama-index-protocols-ag-ui",
        refuses=_NO_GATE | dict.fromkeys(("approve", "edit", "two calls", "mixed"), "never used"),
        has_gate=False,
    ),
]
