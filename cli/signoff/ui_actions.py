"""UI actions: tools that run here, of which the server gets only the declaration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from signoff.core.call import Call
from signoff.core.decision import Decision
from signoff.values import ABSENT, Json, Obj

REFUSAL = "The user rejected this call."


class InvalidAnswer(ValueError):
    """The arguments are fine, but not what the person entered."""


class ToolError(Exception):
    """Raise this in a UI action to tell the model that the call failed. The scenario goes on."""


@dataclass(frozen=True)
class UIAction:
    """A UI action as the driver runs it, made from `@ui_action`, `Action` or `client_tools`."""

    name: str
    description: str
    parameters: Obj
    confirm: bool
    refusal: str
    bind: Callable[[Obj, Json, object], Callable[[], Any]]
    """Takes arguments, answer and Context, and gives what to run. Raises ValueError if invalid."""
    answer_schema: Obj | None = None
    """The input that it takes from a person."""
    function: Callable[..., Any] | None = None

    def declaration(self) -> Obj:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    def why_invalid(self, call: Call) -> str | None:
        """What is wrong with the arguments that the agent gave. None if it can run with them."""
        try:
            if not call.unreadable:
                self.bind(call.args or {}, ABSENT, None)
        except InvalidAnswer:
            pass  # nobody has been asked yet
        except ValueError as error:
            return str(error)
        return call.unreadable

    def objection(self, call: Call, decision: Decision) -> str | None:
        """What is wrong with a decision's edit or answer, if anything."""
        args = call.args if decision.edited_args is None else decision.edited_args
        try:
            self.bind(args or {}, decision.answer, None)
        except ValueError as error:
            return str(error)
        return None
