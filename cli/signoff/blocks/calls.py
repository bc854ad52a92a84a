"""The block for a tool call and its result."""

from signoff.blocks.block import Block
from signoff.core.call import Call
from signoff.values import Json, as_text, result_text


class CallBlock(Block):
    """A tool call. It is `done` when it has its result, or the turn has ended without one."""

    kind = "call"

    def __init__(self, call: Call) -> None:
        self.call = call
        self.result: Json = None
        """Text or a list of content parts; None until there is one."""
        self.failed = False
        self.done = False

    @property
    def result_text(self) -> str | None:
        return result_text(self.result)

    def set_result(self, result: Json, failed: bool = False) -> None:
        self.result, self.failed, self.done = result, failed, True
        self.changed()

    def summary(self) -> str:
        args = self.call.args
        return f"{self.call.name} {self.call.arguments if args is None else as_text(args)}"
