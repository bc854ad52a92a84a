"""LangGraph's `interrupt()`, in Python and JavaScript.

The graph defines the payload, so it comes from the scenario or a schema, and is never guessed.
"""

import json
import re
from collections.abc import Iterable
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
from signoff_plugins.dialects.common import CREWAI_REASON, decode_json_text, fits
from signoff_plugins.dialects.standard import spelling_in

_NO_ID = "unnamed-interrupt-"


@dataclass(frozen=True)
class Interrupt:
    """One call of `interrupt()`, however it was reported."""

    id: str
    value: Json
    schemas: list[Obj]
    """The value's own schema, which the server does not enforce, then that given to the call."""
    expires_at: str | None

    @classmethod
    def of(cls, id_: str, value: Json, outcome: Json = None, raw_event: Json = None) -> "Interrupt":
        # The adapter copies these from the value to the outcome, but need not send an outcome.
        sources = (outcome, value, raw_event)
        schemas = (field(each, "response_schema") for each in sources)
        expiries = (field(each, "expires_at") for each in sources)
        return cls(
            id_,
            value,
            [each for each in schemas if isinstance(each, dict)],
            next((str(each) for each in expiries if each is not None), None),
        )


class LangGraph(Dialect):
    """LangGraph's dialect: pauses that name no call, answered with the graph's own payload."""

    name = "langgraph"
    results_follow = True
    cannot = {
        "cancel": "LangGraph hands the graph a truthy value for a cancel, which can run the tool. "
        "Reject it instead, or start a new thread if it has expired"
    }

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        return [self.bare_pause(interrupt, run) for interrupt in interrupts_of(run)]

    def bare_pause(self, interrupt: Interrupt, run: EndedRun) -> Pause:
        value, schema = interrupt.value, next(iter(interrupt.schemas), None)
        message = value if isinstance(value, str) else dig(value, "message")
        return Pause(
            interrupt.id,
            self,
            message=message if isinstance(message, str) else None,
            value=value,
            spelling=_spelling(run.declared, schema),
            takes_answer=True,
            schema=schema,
            expires_at=interrupt.expires_at,
            cannot=LangGraph.cannot,
        )

    def reads(self, event: Obj) -> bool:
        return _is_signal(event)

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
    """Each interrupt once, whether it came as a CUSTOM event, in the outcome, or as both."""
    outcome = {
        each["id"]: each
        for each in run.interrupts
        if dig(each, "metadata", "langgraph") is not None
    }
    if run.interrupts and not outcome:
        return []
    found = {
        id_: Interrupt.of(id_, dig(each, "metadata", "langgraph", "raw"), each)
        for id_, each in outcome.items()
    }
    for n, signal in enumerate(filter(_is_signal, run.events)):
        raw = signal.get("rawEvent")
        if isinstance(id_ := dig(raw, "id"), str):
            value = dig(raw, "value")
            if value is None:
                value = decode_json_text(signal["value"])
            found[id_] = Interrupt.of(id_, value, outcome.get(id_), raw)
        elif not outcome:
            made_up_id = f"{_NO_ID}{n}"
            found[made_up_id] = Interrupt.of(made_up_id, decode_json_text(signal["value"]))
    return list(found.values())


def field(value: Json, name: str) -> Json:
    """A key of the value, by its Python name or by the camelCase one that JavaScript uses."""
    camel_case = re.sub(r"_(.)", lambda match: match[1].upper(), name)
    found = dig(value, camel_case)
    return dig(value, name) if found is None else found


def _is_signal(event: Obj) -> bool:
    if event["type"] != "CUSTOM" or event["name"] != "on_interrupt":
        return False
    # CrewAI uses the same name, and starts its flow again if it is answered in LangGraph's way.
    is_crewai = dig(event, "value", "reason") == CREWAI_REASON
    return not is_crewai


def _spelling(declared: object, schema: Obj | None) -> Spelling | None:
    """The scenario's yes and no, unless the schema rules them out; then the schema's own."""
    if isinstance(declared, Spelling) and fits(declared, schema):
        return declared
    return spelling_in(schema) if schema else None


def signoff_dialects() -> list[Dialect]:
    return [LangGraph()]
