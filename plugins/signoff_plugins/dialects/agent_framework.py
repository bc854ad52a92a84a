"""Microsoft Agent Framework for Python, agents and workflows: interrupts, with some machinery."""

from dataclasses import replace

from signoff import Call, Continuation, Dialect, EndedRun, Obj, Pause, Reply, dig, without_calls
from signoff_plugins.dialects.common import ignores_edits, with_held_args
from signoff_plugins.dialects.standard import Interrupts

_REJECT_BESIDE_A_CLIENT_TOOL = (
    "Agent Framework stops answering on this thread after a rejection in a run that also calls a "
    "client tool. Cancel the call instead"
)
_SPLIT = (
    "Agent Framework runs nothing when the calls of one batch get different answers. "
    "Give them all the same"
)
_WORKFLOW_EDIT = ignores_edits("an Agent Framework workflow")
_IN_A_WORKFLOW = "workflow"
_SIGNALS = ("function_approval_request", "request_info", "WorkflowInterruptEvent")


class AgentFramework(Interrupts):
    """Agent Framework's dialect, which keeps the framework's own calls out of the history."""

    name = "agent-framework"
    cannot = {
        "reason": "Agent Framework takes a reason for an edited argument, and fails",
    }

    def recognises(self, interrupt: Obj) -> bool:
        return dig(interrupt, "metadata", "agent_framework") is not None

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        details = dig(interrupt, "metadata", "agent_framework")
        is_in_a_workflow = dig(details, "request_id") is not None
        if is_in_a_workflow:
            pause = replace(pause, cannot={"edit": _WORKFLOW_EDIT}, data=_IN_A_WORKFLOW)
        else:
            pause = replace(pause, cannot={"split": _SPLIT})
        if pause.call is None and (request := dig(details, "data")) is not None:
            # A workflow's own `request_info` has its question here and nowhere else.
            text = request if isinstance(request, str) else None
            return replace(pause, message=pause.message or text, value=request)
        if pause.call is None or pause.spelling is None:
            return pause
        # The schema lists the tool's own parameters too, so its keys prove nothing: a tool may
        # have one called `reason`.
        spelling = replace(pause.spelling, reason_key=None)
        call = with_held_args(pause.call, dig(details, "function_call", "arguments"))
        pause = replace(pause, call=call, spelling=spelling)
        if run.client_calls and not is_in_a_workflow:
            return replace(pause, cannot={**pause.cannot, "reject": _REJECT_BESIDE_A_CLIENT_TOOL})
        return pause

    def is_synthetic(self, call: Call) -> bool:
        if call.name == "request_info":
            return bool(dig(call.args, "request_id") == call.id)
        return call.name == "confirm_changes" and "function_call_id" in (call.args or ())

    def reads(self, event: Obj) -> bool:
        return event["name"] in _SIGNALS

    def history(self, messages: list[Obj], continuation: Continuation) -> list[Obj]:
        """Drop the synthetic calls, which would reach the model as tools that were skipped."""
        replies = continuation.replies
        if replies and all(map(_cancels_a_workflow_request, replies)):
            return []  # given messages and no answer, a workflow starts again from its first step
        return without_calls(messages, lambda c: self.is_synthetic(Call(c["id"], **c["function"])))


def _cancels_a_workflow_request(reply: Reply) -> bool:
    return reply.pause.data == _IN_A_WORKFLOW and reply.decision.status == "cancelled"


def signoff_dialects() -> list[Dialect]:
    return [AgentFramework()]
