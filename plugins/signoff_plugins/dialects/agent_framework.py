"""Microsoft Agent Framework for Python: standard interrupts, with some machinery around them."""

from dataclasses import replace

from signoff import Call, Continuation, Dialect, EndedRun, Obj, Pause, dig, without_calls
from signoff_plugins.dialects.standard import Interrupts

_MIXED = (
    "Agent Framework stops answering on this thread after a rejection in a run that also calls a "
    "client tool. Cancel the call instead"
)


class AgentFramework(Interrupts):
    name = "agent-framework"
    cannot = {
        "split": "Agent Framework runs nothing when the calls of one batch get different answers. "
        "Give them all the same",
        "reason": "Agent Framework takes a reason for an edited argument, and fails",
    }

    def recognises(self, interrupt: Obj) -> bool:
        return dig(interrupt, "metadata", "agent_framework") is not None

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        if pause.call is None or pause.spelling is None:
            return pause
        # The schema lists the tool's own parameters too, so its keys prove nothing: a tool may
        # have one called `reason`.
        spelling = replace(pause.spelling, reason_key=None)
        args = dig(interrupt, "metadata", "agent_framework", "function_call", "arguments")
        call = Call.of(pause.call.id, pause.call.name, args) if isinstance(args, dict) else None
        return replace(
            pause,
            call=call or pause.call,
            spelling=spelling,
            cannot={"reject": _MIXED} if run.client_calls else {},
        )

    def is_synthetic(self, call: Call) -> bool:
        return call.name == "confirm_changes" and "function_call_id" in (call.args or ())

    def reads(self, event: Obj) -> bool:
        return bool(event["name"] == "function_approval_request")

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """Left in, the synthetic calls reach the model as tools that were skipped."""
        return without_calls(messages, lambda c: self.is_synthetic(Call(c["id"], **c["function"])))


def signoff_dialects() -> list[Dialect]:
    return [AgentFramework()]
