"""LangGraph's `interrupt()`. The graph defines the payload, so it is never guessed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from signoff import (
    ABSENT,
    Continuation,
    Dialect,
    EndedRun,
    Json,
    Obj,
    Pause,
    PolicyError,
    Reply,
    Spelling,
    dig,
)

_NO_ID = "unnamed-interrupt-"


@dataclass(frozen=True)
class Interrupt:
    id: str
    value: Json
    schema: Obj | None


class LangGraph(Dialect):
    name = "langgraph"
    results_follow = True
    cannot = {
        "cancel": "LangGraph hands the graph a truthy value for a cancel, which can run the tool. "
        "Reject it instead"
    }

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        return [self.bare_pause(interrupt, run) for interrupt in interrupts_of(run)]

    def bare_pause(self, interrupt: Interrupt, run: EndedRun) -> Pause:
        value = interrupt.value
        message = value if isinstance(value, str) else dig(value, "message")
        return Pause(
            interrupt.id,
            self,
            message=message if isinstance(message, str) else None,
            value=value,
            spelling=run.declared if isinstance(run.declared, Spelling) else None,
            takes_answer=True,
            schema=interrupt.schema,
            cannot=LangGraph.cannot,
        )

    def reads(self, event: Obj) -> bool:
        return bool(event["name"] == "on_interrupt")

    def deliver(self, continuation: Continuation) -> None:
        by_id: dict[str, list[Reply]] = {}
        for reply in continuation.replies:
            by_id.setdefault(reply.pause.id, []).append(reply)
        payloads = {id_: self.payload(replies) for id_, replies in by_id.items()}
        first = next(iter(payloads))
        cancelled = continuation.replies[0].decision.status == "cancelled"
        if first.startswith(_NO_ID):
            if len(payloads) > 1:
                raise PolicyError("the server sent parallel interrupts without ids to answer by")
            # This older channel parses text as JSON, so text has to go in as JSON.
            payload = None if payloads[first] is ABSENT else payloads[first]
            resume = json.dumps(payload) if isinstance(payload, str) else payload
            continuation.forwarded_props["command"] = {"resume": resume}
        elif len(payloads) == 1 or cancelled:
            for id_, payload in payloads.items():
                continuation.add_resume(id_, ABSENT if cancelled else payload, cancelled)
        else:  # an entry for each is an error; parallel interrupts take one map by id
            given = {id_: None if each is ABSENT else each for id_, each in payloads.items()}
            continuation.add_resume(first, given)

    def payload(self, replies: list[Reply]) -> Json:
        """The payload for one interrupt."""
        return replies[0].payload


def interrupts_of(run: EndedRun) -> list[Interrupt]:
    """Each once, whether it came as a CUSTOM event, in the outcome, or as both."""
    signals = [e for e in run.events if e["type"] == "CUSTOM" and e["name"] == "on_interrupt"]
    outcome = [each for each in run.interrupts if dig(each, "metadata", "langgraph") is not None]
    if run.interrupts and not outcome:
        return []
    found = {
        each["id"]: Interrupt(
            each["id"], dig(each, "metadata", "langgraph", "raw"), each.get("responseSchema")
        )
        for each in outcome
    }
    for n, signal in enumerate(signals):
        raw = signal.get("rawEvent")
        if isinstance(id_ := dig(raw, "id"), str):
            schema = dig(raw, "response_schema")
            value = (
                dig(raw, "value") if dig(raw, "value") is not None else _decoded(signal["value"])
            )
            found[id_] = Interrupt(id_, value, schema if isinstance(schema, dict) else None)
        elif not outcome:
            found[f"{_NO_ID}{n}"] = Interrupt(f"{_NO_ID}{n}", _decoded(signal["value"]), None)
    return list(found.values())


def _decoded(value: Json) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith(("{", "[")):
            return json.loads(value)
    return value


def signoff_dialects() -> list[Dialect]:
    return [LangGraph()]
