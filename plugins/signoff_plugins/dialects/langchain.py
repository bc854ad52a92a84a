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
    """It takes all of LangGraph's pauses, since one graph can have both kinds."""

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
        problem = next(filter(None, (misfit(payload, schema) for schema in schemas)), None)
        return problem and f"it does not fit the server's responseSchema: {problem}"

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
            allowed = _allowed(interrupt, action["name"])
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
    per_call = dig(value, "type") == "tool_approval" and dig(value, "tool_call_id")
    batched = field(value, "review_configs") is not None and field(value, "action_requests")
    actions = [value] if per_call else batched if isinstance(batched, list) else []
    whole = all(
        isinstance(dig(a, "name"), str) and isinstance(dig(a, "args"), dict) for a in actions
    )
    return actions if whole else []


def _allowed(interrupt: Interrupt, tool: str) -> list[str]:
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
        if isinstance(branches, dict | list):
            yield from branches.values() if isinstance(branches, dict) else branches


def _call(action: Json, made_up_id: str, unclaimed: list[Call]) -> Call:
    """A batch has no call ids, so each action takes the id of the first call that is like it."""
    call = Call.of(str(action.get("tool_call_id") or made_up_id), action["name"], action["args"])
    namesakes = [each for each in unclaimed if each.name == call.name]
    if action.get("tool_call_id") or not namesakes:
        return call
    streamed = next(filter(call.means_the_same, namesakes), namesakes[0])
    unclaimed.remove(streamed)
    return Call(streamed.id, call.name, call.arguments)


def signoff_dialects() -> list[Dialect]:
    return [LangChain()]
