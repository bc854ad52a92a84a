"""AG2: one interrupt per run, answered with a bare boolean."""

from dataclasses import replace

from signoff import Continuation, Dialect, EndedRun, Obj, Pause, dig
from signoff_plugins.dialects.standard import Interrupts


class Ag2(Interrupts):
    """AG2's dialect: standard interrupts, whose metadata goes back with the answer."""

    name = "ag2"
    results_follow = True

    def recognises(self, interrupt: Obj) -> bool:
        return dig(interrupt, "metadata", "ag2") is not None

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        return replace(super().pause(interrupt, run), data=interrupt.get("metadata"))

    def deliver(self, continuation: Continuation) -> None:
        """Send each interrupt's metadata back, since a server can be set to demand its proof."""
        super().deliver(continuation)
        for entry, reply in zip(continuation.resume, continuation.replies, strict=False):
            if reply.pause.data:
                entry["metadata"] = reply.pause.data


def signoff_dialects() -> list[Dialect]:
    return [Ag2()]
