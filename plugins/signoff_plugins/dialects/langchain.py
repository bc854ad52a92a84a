"""LangChain's human-in-the-loop middleware, batched or per call, on top of LangGraph.

LangChain.js has the same shapes, but the keys of its batches are in camelCase.
"""

import json
from collections.abc import Iterable, Iterator

from signoff import (
    ABSENT,
    Ability,
    Call,
    Decision,
    Dialect,
    EndedRun,
    Json,
    Pause,
    Reply,
    Spelling,
    dig,
    misfit,
)
from signoff_plugins.dialects.langgraph import Interrupt, LangGraph, field, interrupts_of

_SPELLING = Spelling({"type": "approve"}, {"type": "reject"}, "message", "edited_action")
_DECISIONS: tuple[Ability, ...] = ("approve", "reject", "edit")


class LangChain(LangGraph):
    """The middleware's dialect. It takes LangGraph's pauses too, as one graph can have both."""

    name = "langchain"
    reason_key = "message"
    cannot = {
        "cancel": "LangChain's middleware fails on a cancel, and can leave the thread stuck. "
        "Reject it instead, or start a new thread if it has expired"
    }

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        interrupts = interrupts_of(run)
        unclaimed = [*run.hanging, *run.client_calls]
        return [pause for each in interrupts for pause in self._pauses(each, run, unclaimed)]

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if pause.data and pause.call and decision.edited_args is not None:
            action = {"name": pause.call.name, "args": decision.edited_args}
            return {"type": "edit", pause.data["edit_key"]: action}
        if pause.data and decision.answer is not ABSENT:
            answer = decision.answer
            return {
                "type": "respond",
                "message": answer if isinstance(answer, str) else json.dumps(answer),
            }
        return super().spell(pause, decision)

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        # Not `Pause.schema`: these describe the middleware's envelope, not a person's answer.
        if not (schemas := dig(pause.data, "schemas")):
            return None
        payload = self.spell(pause, decision)
        if size := pause.data["batch_size"]:  # the batch's other decisions may not be made yet
            payload = {"decisions": [payload] * size}
        for schema in schemas:
            if problem := misfit(payload, schema):
                return f"it does not fit the server's responseSchema: {problem}"
        return None

    def payload(self, replies: list[Reply]) -> Json:
        if not dig(replies[0].pause.data, "batch_size"):
            return replies[0].payload
        decisions = [reply.payload for reply in replies if reply.payload is not ABSENT]
        return {"decisions": decisions} if decisions else ABSENT

    def _pauses(
        self, interrupt: Interrupt, run: EndedRun, unclaimed: list[Call]
    ) -> Iterator[Pause]:
        actions = _actions(interrupt.value)
        if not actions:
            yield self.bare_pause(interrupt, run)
        is_camel_case = dig(interrupt.value, "actionRequests") is not None
        data = {
            "batch_size": None if interrupt.value in actions else len(actions),
            "edit_key": "editedAction" if is_camel_case else "edited_action",
            "schemas": interrupt.schemas,
        }
        for n, action in enumerate(actions):
            allowed = _allowed_decisions(interrupt, action["name"])
            only_responds = "respond" in allowed and "approve" not in allowed
            description = action.get("description")
            cause = f"the server allows only {', '.join(allowed)} for this tool"
            yield Pause(
                interrupt.id,
                self,
                _call(action, f"{interrupt.id}-{n}", unclaimed),
                description if isinstance(description, str) else None,
                action,
                spelling=None if only_responds else _SPELLING,
                takes_answer=only_responds,
                expires_at=interrupt.expires_at,
                cannot={ability: cause for ability in _DECISIONS if ability not in allowed},
                data=data,
            )


def _actions(value: Json) -> list[Json]:
    """The calls that an interrupt's value asks about. Empty if it is not the middleware's."""
    is_per_call = dig(value, "type") == "tool_approval" and dig(value, "tool_call_id")
    is_batch = field(value, "review_configs") is not None
    if is_per_call:
        actions = [value]
    elif is_batch and isinstance(field(value, "action_requests"), list):
        actions = field(value, "action_requests")
    else:
        return []
    return actions if all(map(_has_name_and_args, actions)) else []


def _has_name_and_args(action: Json) -> bool:
    return isinstance(dig(action, "name"), str) and isinstance(dig(action, "args"), dict)


def _allowed_decisions(interrupt: Interrupt, tool: str) -> list[str]:
    configs = field(interrupt.value, "review_configs")
    for config in configs if isinstance(configs, list) else ():
        allowed = field(config, "allowed_decisions")
        if field(config, "action_name") == tool and isinstance(allowed, list):
            return list(map(str, allowed))
    shapes = [shape for schema in interrupt.schemas for shape in _shapes(schema)]
    kinds = (dig(shape, "properties", "type", "const") for shape in shapes)
    return [kind for kind in kinds if kind in (*_DECISIONS, "respond")] or list(_DECISIONS)


def _shapes(schema: Json) -> Iterator[Json]:
    """The schema and its branches, which Python lists in `$defs` and JavaScript inline."""
    yield schema
    for branches in (dig(schema, key) for key in ("$defs", "oneOf", "anyOf")):
        if isinstance(branches, dict):
            yield from branches.values()
        elif isinstance(branches, list):
            yield from branches


def _call(action: Json, made_up_id: str, unclaimed: list[Call]) -> Call:
    """An action's call. A batch has no ids, so it takes that of the first call like it."""
    call = Call.of(str(action.get("tool_call_id") or made_up_id), action["name"], action["args"])
    namesakes = [each for each in unclaimed if each.name == call.name]
    if action.get("tool_call_id") or not namesakes:
        return call
    streamed = next(filter(call.means_the_same, namesakes), namesakes[0])
    unclaimed.remove(streamed)
    return Call(streamed.id, call.name, call.arguments)


def signoff_dialects() -> list[Dialect]:
    return [LangChain()]
