"""Each real server and mode, and what signoff is expected to do about it."""

import re
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from tests.support.command import BIN, free_port

AGENTS = Path(__file__).parent / "agents"


@dataclass(frozen=True)
class Target:
    label: str
    command: str
    package: str
    dialect: object = None
    names_the_tool: bool = True
    refuses: dict = field(default_factory=dict)
    """The cases that must fail, each with words from the cause."""
    faults: frozenset = frozenset()
    """What the audit must find."""
    has_gate: bool = True

    @property
    def colour(self):
        """The answer to its input request; None if the server has none."""
        answers = dict.fromkeys(("langgraph", "strands", "ag2"), "green")
        return (answers | {"agno": {"colour": "green"}}).get(self.command.split()[0])

    @property
    def script(self):
        return AGENTS / f"{self.command.split()[0]}_server.py"

    @property
    def version(self):
        pinned = re.search(rf'"{self.package}(?:\[.*\])?==(.+?)"', self.script.read_text())
        return f"{self.package} {pinned[1]}"

    @contextmanager
    def running(self):
        uv = BIN / "uv"
        subprocess.run([uv, "sync", "--quiet", "--script", self.script], check=True)
        python = subprocess.check_output([uv, "python", "find", "--script", self.script], text=True)
        url = f"http://127.0.0.1:{(port := free_port())}"
        command = [python.strip(), self.script, "--port", str(port), *self.command.split()[1:]]
        with TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
            try:
                _wait_until_up(url, server, log)
                yield url
            finally:
                server.kill()


def effects(url):
    return [entry["path"] for entry in httpx.get(f"{url}/effects", trust_env=False).json()]


def _wait_until_up(url, server, log):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            return effects(url)
        time.sleep(0.1)
    log.seek(0)
    raise AssertionError(log.read().decode())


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
