"""Tool calls with typed arguments and results."""

from typing import Any, ClassVar, Generic, Self, TypeVar, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError

from signoff.blocks.calls import CallBlock
from signoff.blocks.context import Context
from signoff.core.call import Call
from signoff.schemas import explain
from signoff.values import dump

ArgsT = TypeVar("ArgsT", bound=BaseModel)
ResultT = TypeVar("ResultT")


class ToolBlock(CallBlock, Generic[ArgsT, ResultT]):
    """A call to one tool, the server's or a UI action, with typed arguments and result.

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
