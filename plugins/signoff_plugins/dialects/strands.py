"""AWS Strands. Its adapter's gate is standard; interrupts raised by Strands itself are not.

The Python adapter wraps the answer to those as `{"response": ...}`. The TypeScript one does not.
"""

import json
import re
from dataclasses import replace

from signoff import Decision, Dialect, EndedRun, Json, Obj, Pause, Spelling, dig
from signoff_plugins.dialects.common import decode_json_text, ignores_edits, with_held_args
from signoff_plugins.dialects.standard import Interrupts

_PYTHON_ID = re.compile(
    r"v1:(?:(?:tool_call|before_tool_call|middleware_execute_tool):(?P<call>.+)"
    r"|before_tools|before_model_call|before_node_call:.+):[0-9a-f-]{36}"
)
_TYPESCRIPT_ID = r"(?:(?:tool|hook:beforeToolCall):(?P<call>.+)|hook:beforeTools):"
_INTERVENTION = "strands:human-in-the-loop"
_WRAPPED = "wrapped"

_DECLARE = (
    'Have the tool test `answer["response"]`, and declare what it receives: '
    "`dialect: {approve: {response: true}, reject: {response: false}}`"
)
_UNDECLARED = (
    'Strands hands the tool every answer as {"response": ...}, which is truthy, and the wire does '
    f"not tell how the tool reads it. {_DECLARE}. If it is a question, give a rule an `answer`"
)
_NO_CANCEL = (
    "the tool would get a truthy value, and could read it as yes. Reject it, or give an `answer`"
)
_NO_YES = (
    "Strands' HumanInTheLoop intervention reads every AG-UI answer as a denial. Gate the "
    "tool with the adapter's ToolBehavior(interrupt_on_call=True) instead"
)


class Strands(Interrupts):
    """The dialect of Strands' Python and TypeScript adapters."""

    name = "strands"
    cannot = {"edit": ignores_edits("Strands")}

    def recognises(self, interrupt: Obj) -> bool:
        name = dig(interrupt, "metadata", "strandsName")
        return bool(name or _PYTHON_ID.fullmatch(interrupt["id"]))

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        if pause.call and pause.schema:  # the adapter's gate
            args = dig(interrupt, "metadata", "tool_input")
            return replace(pause, call=with_held_args(pause.call, args))

        typescript = _typescript_id(interrupt)
        id_parts = typescript or _PYTHON_ID.fullmatch(interrupt["id"])
        call_id = id_parts["call"] if id_parts else None
        if typescript:  # it puts the tool's `reason` in the message, as JSON unless it is text
            prompt = decode_json_text(pause.message)
        else:
            prompt = dig(interrupt, "metadata", "reason")
        pause = replace(
            pause,
            call=run.find_call(call_id) if call_id else pause.call,
            message=pause.message or (prompt if isinstance(prompt, str) else None),
            value=prompt,
        )
        if interrupt["reason"] == _INTERVENTION:
            return _intervention(pause)
        pause = replace(pause, cannot={"cancel": _NO_CANCEL})
        # An adapter that is not plainly the TypeScript one may wrap.
        return pause if typescript else _wrapped(pause)

    def spell(self, pause: Pause, decision: Decision) -> Json:
        if pause.data == _WRAPPED and _is_envelope(decision.answer):
            return decision.answer["response"]
        return super().spell(pause, decision)

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        if pause.data == _WRAPPED and decision.answer is False:
            return (
                f'{_arrives_truthy(False)}. If the tool tests `answer["response"]`, write what it '
                "receives: `answer: {response: false}`"
            )
        return super().objection(pause, decision)


def _wrapped(pause: Pause) -> Pause:
    """A pause whose answer reaches the tool in an envelope, where no answer is falsy."""
    pause, declared = replace(pause, data=_WRAPPED), pause.spelling
    if declared is None:
        return replace(
            pause, cannot={**pause.cannot, "approve": _UNDECLARED, "reject": _UNDECLARED}
        )
    if opened := _without_envelopes(declared):
        return replace(pause, spelling=opened)
    payloads = (declared.approve, declared.reject)
    half_wrapped = any(isinstance(each, dict) and "response" in each for each in payloads)
    if half_wrapped or not declared.reject:
        cause = f"{_arrives_truthy(declared.reject)}. {_DECLARE}"
        return replace(pause, cannot={**pause.cannot, "reject": cause})
    return pause


def _intervention(pause: Pause) -> Pause:
    """A pause of HumanInTheLoop, which only an `evaluate` of the author's own can approve."""
    if pause.spelling:
        return replace(pause, spelling=_without_envelopes(pause.spelling) or pause.spelling)
    return replace(
        pause, spelling=Spelling(True, False), takes_answer=False, cannot={"approve": _NO_YES}
    )


def _without_envelopes(declared: Spelling) -> Spelling | None:
    """The payloads to send, if the scenario declares yes and no as the tool receives them."""
    if _is_envelope(declared.approve) and _is_envelope(declared.reject):
        return Spelling(declared.approve["response"], declared.reject["response"])
    return None


def _is_envelope(value: Json) -> bool:
    return isinstance(value, dict) and list(value) == ["response"]


def _arrives_truthy(payload: Json) -> str:
    received = json.dumps({"response": payload})
    return f"Strands would hand the tool {received}, which is truthy and can run it"


def _typescript_id(interrupt: Obj) -> re.Match[str] | None:
    """The parts of the id, if the whole interrupt is as the TypeScript adapter writes it."""
    name = dig(interrupt, "metadata", "strandsName")
    if not isinstance(name, str) or interrupt["metadata"] != {"strandsName": name}:
        return None
    if interrupt["reason"] not in (interrupt.get("message"), "confirmation"):
        return None
    return re.fullmatch(_TYPESCRIPT_ID + re.escape(name), interrupt["id"])


def signoff_dialects() -> list[Dialect]:
    return [Strands()]
