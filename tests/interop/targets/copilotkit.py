"""The CopilotKit runtime: its own agents, and a framework's behind it."""

from contextlib import contextmanager
from dataclasses import replace

from tests.interop.target import Target

_PACKAGE = "@copilotkit/runtime"
_MULTI_ROUTE, _SINGLE_ROUTE = "/api/copilotkit", "/single"
_APPROVALS = ("approve", "edit", "two calls", "split", "mixed")


class _InFrontOfPydanticAI(Target):
    @contextmanager
    def running(self):
        with Target("upstream", "pydantic_ai", "pydantic-ai-slim").running() as upstream:
            runtime = replace(self, command=f"{self.command} {upstream}")
            with Target.running(runtime) as url:
                yield url


TARGETS = [
    *(
        Target(
            f"CopilotKit, interrupt tool / {mode}",
            "node/copilotkit",
            _PACKAGE,
            path,
            refuses={"edit": "offers no edits"},
            faults={"repeat", "race", "edit"},
        )
        for mode, path in (("multi-route", _MULTI_ROUTE), ("single-route", _SINGLE_ROUTE))
    ),
    Target(
        "CopilotKit, needsApproval",
        "node/copilotkit",
        _PACKAGE,
        _SINGLE_ROUTE,
        agent="aisdk",
        refuses=dict.fromkeys(_APPROVALS, "never executes"),
        faults={"approve"},
    ),
    _InFrontOfPydanticAI(
        "CopilotKit, Pydantic AI behind it",
        "node/copilotkit --upstream",
        _PACKAGE,
        _MULTI_ROUTE,
        faults={"repeat", "race"},
    ),
]
