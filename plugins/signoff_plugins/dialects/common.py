"""Helpers that several of the built-in dialects share."""

import json
from contextlib import suppress

from signoff import Call, Continuation, Json, Obj, Reply, Spelling, misfit

CREWAI_REASON = "crewai:human_feedback"
"""The `reason` of CrewAI's interrupts, whose event has the same name as LangGraph's."""


def ignores_edits(server: str) -> str:
    """The `cannot["edit"]` of a server that takes an edit without applying it."""
    return (
        f"{server} accepts an edit and then runs the original arguments. "
        "Reject the call, and ask the agent for another"
    )


def resume_with(reply: Reply, continuation: Continuation) -> None:
    """Add the reply to the request as AG-UI's own `resume` entry."""
    continuation.add_resume(reply.pause.id, reply.payload, reply.decision.status == "cancelled")


def with_held_args(call: Call, args: Json) -> Call:
    """The call with the arguments that the server says it holds, if it says so."""
    return Call.of(call.id, call.name, args) if isinstance(args, dict) else call


def fits(spelling: Spelling, schema: Obj | None) -> bool:
    """Whether the schema, if there is one, takes both the yes and the no."""
    if not schema:
        return True
    return not (misfit(spelling.approve, schema) or misfit(spelling.reject, schema))


def decode_json_text(value: Json) -> Json:
    """An object or a list that came as JSON text. Anything else is left as it is."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith(("{", "[")):
            return json.loads(value)
    return value
