"""LangGraph, and LangChain on top of it."""

from tests.interop.target import Target


def _langgraph(gate, label, **facts):
    for outcome in ("legacy", "both", "structured"):
        command = f"langgraph --gate {gate} --outcome {outcome}"
        yield Target(f"{label} / {outcome}", command, "ag-ui-langgraph", colour="green", **facts)


def _javascript(graph, label, **facts):
    for outcome, suffix in (("legacy", ""), ("both", "_outcome")):
        path = f"/api/copilotkit/agent/{graph}{suffix}/run"
        yield Target(
            f"{label} / {outcome}", "node/langgraph", "@langchain/langgraph", path, **facts
        )


_MIDDLEWARE = {"refuses": {"cancel": "Reject it instead"}, "faults": {"wrong-id", "race"}}
_BARE = {"cancel": "truthy value", "edit": "offers no edits"}

TARGETS = [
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
    *_javascript("middleware", "LangChain.js, batched", **_MIDDLEWARE),
    *_javascript("per_call", "LangChain.js, per call", **_MIDDLEWARE),
    *_javascript(
        "truthy",
        "LangGraph.js truthy gate",
        dialect={"approve": True, "reject": False},
        names_the_tool=False,
        refuses=_BARE,
        faults={"wrong-id", "cancel", "malformed"},
    ),
]
