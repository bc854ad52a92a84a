"""AWS Strands. Its adapter's gate is standard; interrupts raised by Strands itself are not."""

import re
from dataclasses import replace

from signoff import Call, Dialect, EndedRun, Obj, Pause, Spelling, dig
from signoff_plugins.dialects.standard import Interrupts

_ID = re.compile(r"v1:(?:before_)?tool_call:(?P<call>.+):[0-9a-f-]{36}")
_INTERVENTION = "strands:human-in-the-loop"


class Strands(Interrupts):
    name = "strands"
    cannot = {
        "edit": "Strands accepts an edit and then runs the original arguments. "
        "Reject the call, and ask the agent for another"
    }

    def recognises(self, interrupt: Obj) -> bool:
        return bool(dig(interrupt, "metadata", "strandsName") or _ID.fullmatch(interrupt["id"]))

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        if pause.call:
            args = dig(interrupt, "metadata", "tool_input")
            held = Call.of(pause.call.id, pause.call.name, args) if isinstance(args, dict) else None
            return replace(pause, call=held or pause.call)
        named = _ID.fullmatch(interrupt["id"])
        prompt = dig(interrupt, "metadata", "reason")
        pause = replace(
            pause,
            call=run.find_call(named["call"]) if named else None,
            message=pause.message or (prompt if isinstance(prompt, str) else None),
            value=prompt,
        )
        if interrupt["reason"] != _INTERVENTION:
            cause = "the tool would get a truthy value, and could read it as yes. Give an `answer`"
            return replace(pause, cannot={"cancel": cause})
        if pause.spelling:
            return pause
        cause = (
            "Strands' HumanInTheLoop intervention reads every AG-UI answer as a denial. Gate the "
            "tool with the adapter's ToolBehavior(interrupt_on_call=True) instead"
        )
        return replace(
            pause, spelling=Spelling(True, False), takes_answer=False, cannot={"approve": cause}
        )


def signoff_dialects() -> list[Dialect]:
    return [Strands()]
