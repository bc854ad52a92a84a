"""Tool calls and their results."""

from enum import Enum, auto
from typing import Any, ClassVar, Generic, Self, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from signoff.blocks.block import Block
from signoff.blocks.context import Context
from signoff.pauses.call import Call
from signoff.pauses.decision import Decision
from signoff.schemas import explain
from signoff.values import Json, as_text, dump, same

ArgsT = TypeVar("ArgsT", bound=BaseModel)
ResultT = TypeVar("ResultT")


class Standing(Enum):
    """What has been said about a call."""

    PROPOSED = auto()
    ALLOWED = auto()
    REFUSED = auto()
    ABANDONED = auto()
    """The run that made it was cancelled, or only replayed."""


class CallBlock(Block):
    """A tool call. It is `done` when it has its result, or the turn has ended without one."""

    kind = "call"

    def __init__(self, call: Call) -> None:
        self.call = call
        self.result: Json = None
        """Text or a list of content parts; None until there is one."""
        self.failed = False
        self.paused = False
        """Whether the server paused before running it."""
        self.standing = Standing.PROPOSED
        self.done = False
        self._allowed_args: list[Json] = []

    @property
    def result_text(self) -> str | None:
        if not isinstance(self.result, list):
            return None if self.result is None else str(self.result)
        return "\n".join(part.get("text", f"[{part['type']}]") for part in self.result)

    def set_result(self, result: Json, failed: bool = False) -> None:
        self.result, self.failed, self.done = result, failed, True
        self.changed()

    def take(self, decision: Decision) -> None:
        """Note the answer that the server was sent about this call."""
        self.standing = Standing.REFUSED if decision.is_no else Standing.ALLOWED
        if decision.status == "answered":  # the answer may fill in any of the arguments
            self._allowed_args.append({})
        elif decision.edited_args is not None:
            self._allowed_args.append(decision.edited_args)

    def is_echoed_by(self, call: Call) -> bool:
        """Whether that is this call again: as proposed or as edited, perhaps with its defaults."""
        comparable = call.name == self.call.name and not (call.unreadable or self.call.unreadable)
        if not comparable or self.standing is Standing.PROPOSED:
            return call.means_the_same(self.call)
        echo = call.args or {}
        versions = (self.call.args or {}, *self._allowed_args)
        return any(same(args, {k: echo[k] for k in args if k in echo}) for args in versions)

    def summary(self) -> str:
        args = self.call.args
        return f"{self.call.name} {self.call.arguments if args is None else as_text(args)}"


class ToolBlock(CallBlock, Generic[ArgsT, ResultT]):
    """A call to one server tool, with typed arguments and result.

    class WriteFile(ToolBlock[WriteArgs, str]):
        tool = "write_file"
    """

    tool: ClassVar[str]
    _args_model: ClassVar[Any]
    _result_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for base in cls.__dict__.get("__orig_bases__", ()):
            if len(types := get_args(base)) == 2:
                cls._args_model, cls._result_type = types[0], TypeAdapter(types[1])
        if not (hasattr(cls, "tool") and hasattr(cls, "_args_model")):
            raise TypeError(f"{cls.__name__} must subclass ToolBlock[Args, Result] and set `tool`")

    def __init__(self, call: Call, args: ArgsT) -> None:
        super().__init__(call)
        self.args = args

    @property
    def value(self) -> ResultT | None:
        """The typed result; None until there is one, or if it does not fit, as refusals do not."""
        for validate in (self._result_type.validate_json, self._result_type.validate_python):
            try:
                return None if self.result is None else validate(self.result_text)
            except ValidationError:
                continue
        return None

    @classmethod
    def claim(cls, call: Call, context: Context) -> Self | None:
        """The handler for this block. It passes on arguments that it could not show in full."""
        if call.name != cls.tool:
            return None
        problem = call.unreadable
        try:
            if not problem:
                text = dump(call.args)
                return cls(call, cls._args_model.model_validate_json(text, extra="forbid"))
        except ValidationError as error:
            problem = explain(error)
        context.warn(f"{call.name} is shown as a plain call, not as {cls.__name__}: {problem}")
        return None
