"""Which event may follow which: runs, open items and subagents (RUN, SEQ and SUB rules)."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

from signoff.protocol.chunks import SUBAGENT_ID
from signoff.protocol.violation import Violation
from signoff.values import Obj, dig

_OPENS, _CONTINUES, _CLOSES = range(3)

# event type -> (kind of item, the key of its id, what the event does to it)
_ITEMS = {
    f"{prefix}_{suffix}": (kind, id_key, move)
    for prefix, kind, id_key, middle in (
        ("TEXT_MESSAGE", "text message", "messageId", "CONTENT"),
        ("REASONING_MESSAGE", "reasoning message", "messageId", "CONTENT"),
        ("REASONING", "reasoning span", "messageId", None),
        ("TOOL_CALL", "tool call", "toolCallId", "ARGS"),
    )
    for move, suffix in enumerate(("START", middle, "END"))
    if suffix
}
_MAY_FOLLOW = {
    "new": ("RUN-1", "the first event must be RUN_STARTED or RUN_ERROR"),
    "finished": ("RUN-2", "only RUN_STARTED or RUN_ERROR may follow RUN_FINISHED"),
    "failed": ("RUN-2", "only RUN_STARTED may follow RUN_ERROR"),
}
_KIND_BY_ROLE = {"reasoning": "reasoning message", "activity": "activity"}

AllowsOutsideARun: TypeAlias = Callable[[Obj, Obj | None], bool]
"""Given an event and the RUN_FINISHED before it, if any: whether this server sends it there."""


class SequenceChecker:
    """Checks the order of one response's events. Raises Violation for one out of place."""

    def __init__(self, allows_outside_a_run: AllowsOutsideARun) -> None:
        self._allows_outside_a_run = allows_outside_a_run
        self._ended: Obj | None = None
        self.phase: Literal["new", "running", "finished", "failed"] = "new"
        self._open: dict[tuple[str, str], None] = {}  # ordered, so that errors name the oldest
        self._owners: dict[tuple[str, str], str | None] = {}
        self._subagents: set[str] = set()

    def check(self, event: Obj) -> None:
        event_type = event["type"]
        if self.phase != "running":
            return self._between_runs(event)
        if event_type not in _ITEMS:
            return self._other(event)
        kind, id_key, move = _ITEMS[event_type]
        item = (kind, event[id_key])
        if move == _OPENS:
            self._start(item, "SEQ-1")
            self._own(item, event)
        elif item not in self._open:
            raise Violation("SEQ-1", f"{kind} {item[1]} is not open")
        elif move == _CLOSES:
            del self._open[item]
        return self._check_owner(item, event) if SUBAGENT_ID in event else None

    def _between_runs(self, event: Obj) -> None:
        if event["type"] == "RUN_STARTED":
            self.phase = "running"
            self._open, self._owners, self._subagents = {}, {}, set()
            self._own_messages(dig(event, "input", "messages") or [])
        elif event["type"] == "RUN_ERROR" and self.phase != "failed":
            self.phase = "failed"
        elif self.phase != "failed" and self._allows_outside_a_run(event, self._ended):
            if self.phase == "finished":  # the run goes on, and must end again
                self.phase = "running"
                self.check(event)
        else:
            raise Violation(*_MAY_FOLLOW[self.phase])

    def _other(self, event: Obj) -> None:
        tag = event.get(SUBAGENT_ID)
        match event["type"]:
            case "RUN_STARTED":
                raise Violation("RUN-1", "a run cannot start while another is open")
            case "RUN_ERROR":
                self.phase = "failed"
            case "RUN_FINISHED":
                for kind, item_id in self._open:
                    raise Violation("RUN-3", f"the run finished while {kind} {item_id} was open")
                self.phase, self._ended = "finished", event
            case "STEP_STARTED":
                self._start(_step(event), "SEQ-1")
            case "STEP_FINISHED":
                self._finish(_step(event), "SEQ-1")
            case "SUBAGENT_STARTED":
                self._start_subagent(event[SUBAGENT_ID], event.get("parentSubagentRunId"))
            case "SUBAGENT_FINISHED" | "SUBAGENT_ERROR":
                self._finish(("subagent", event[SUBAGENT_ID]), "SUB-1")
            case "MESSAGES_SNAPSHOT":
                self._own_messages(event["messages"])
            case "ACTIVITY_SNAPSHOT":
                item = ("activity", event["messageId"])
                if event.get("replace", True) or item not in self._owners:
                    self._owners[item] = tag
            case "ACTIVITY_DELTA":
                self._check_owner(("activity", event["messageId"]), event)
            case "REASONING_ENCRYPTED_VALUE":
                on_call = event["subtype"] == "tool-call"
                for kind in ["tool call"] if on_call else ["text message", "reasoning message"]:
                    self._check_owner((kind, event["entityId"]), event)

    def _start(self, item: tuple[str, str], rule: str) -> None:
        if item in self._open:
            raise Violation(rule, f"{item[0]} {item[1]} is already open")
        self._open[item] = None

    def _finish(self, item: tuple[str, str], rule: str) -> None:
        if item not in self._open:
            raise Violation(rule, f"{item[0]} {item[1]} is not open")
        del self._open[item]

    def _start_subagent(self, tag: str, parent: str | None) -> None:
        if tag in self._subagents:
            raise Violation("SUB-1", f"subagent {tag} has already started in this run")
        if parent is not None and parent not in self._subagents:
            raise Violation("SUB-1", f"the parent subagent {parent} never started in this run")
        self._subagents.add(tag)
        self._start(("subagent", tag), "SUB-1")

    def _own(self, item: tuple[str, str], opener: Obj) -> None:
        parent = ("text message", opener.get("parentMessageId", ""))
        if "parentMessageId" in opener and parent in self._owners:
            self._check_owner(parent, opener)
            self._owners.setdefault(item, self._owners[parent])
        self._owners.setdefault(item, opener.get(SUBAGENT_ID))

    def _own_messages(self, messages: Iterable[Obj]) -> None:
        for message in messages:
            kind = _KIND_BY_ROLE.get(message["role"], "text message")
            self._owners[kind, message["id"]] = message.get(SUBAGENT_ID)
            for call in message.get("toolCalls", ()):
                self._owners["tool call", call["id"]] = message.get(SUBAGENT_ID)

    def _check_owner(self, item: tuple[str, str], event: Obj) -> None:
        tag = event.get(SUBAGENT_ID)
        if tag is not None and (owner := self._owners.get(item, tag)) != tag:
            whose = "the parent agent" if owner is None else f"subagent {owner}"
            raise Violation("SUB-3", f"{item[0]} {item[1]} belongs to {whose}, not to {tag}")


def _step(event: Obj) -> tuple[str, str]:
    """Steps are told apart by subagent as well as by name."""
    return f"subagent {event[SUBAGENT_ID]}'s step" if SUBAGENT_ID in event else "step", event[
        "stepName"
    ]
