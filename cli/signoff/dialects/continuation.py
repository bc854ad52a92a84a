"""What the next request adds to the conversation."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from signoff.core.decision import Decision
from signoff.core.pause import Pause
from signoff.values import ABSENT, Json, Obj, as_text


@dataclass(frozen=True)
class Reply:
    """A decision on a pause, spelled for its server."""

    pause: Pause
    decision: Decision
    payload: Json = ABSENT

    @classmethod
    def of(cls, pause: Pause, decision: Decision) -> "Reply":
        return cls(pause, decision, pause.dialect.spell(pause, decision))


@dataclass
class Continuation:
    """The answers to a batch of gates, on their way into one request."""

    new_id: Callable[[], str]
    ended: Obj = field(default_factory=dict)
    """The RUN_FINISHED event of the run that it answers."""
    replies: list[Reply] = field(default_factory=list)
    messages: list[Obj] = field(default_factory=list)
    """New messages for the history, in wire form."""
    late_results: list[Obj] = field(default_factory=list)
    """The UI results that `results_follow` kept for this request. The history has them now."""
    resume: list[Obj] = field(default_factory=list)
    forwarded_props: Obj = field(default_factory=dict)
    parent_run_id: str | None = None
    client_tools: Collection[str] = ()
    """The names of the UI actions that the request declares."""

    def add_result(self, call_id: str, content: Json, error: str | None = None) -> None:
        """Answer a call with a tool message. Anything but text is sent as JSON."""
        self.add_tool_message(call_id, as_text(content), error)

    def add_tool_message(
        self, call_id: str, content: str | list[Obj], error: str | None = None
    ) -> None:
        """Answer a call with text, or with content parts in wire form."""
        message = {"id": self.new_id(), "role": "tool", "toolCallId": call_id, "content": content}
        self.messages.append(message | ({"error": error} if error else {}))

    def add_message(self, text: str, parts: Sequence[Obj] = ()) -> None:
        """Say something as the user, with any content parts after it."""
        content = [{"type": "text", "text": text}, *parts] if parts else text
        self.messages.append({"id": self.new_id(), "role": "user", "content": content})

    def add_resume(self, interrupt_id: str, payload: Json, cancelled: bool = False) -> None:
        """Answer an interrupt with an entry in `resume`."""
        entry = {"interruptId": interrupt_id, "status": "cancelled" if cancelled else "resolved"}
        if payload is not ABSENT and payload is not None:
            entry["payload"] = payload
        self.resume.append(entry)
