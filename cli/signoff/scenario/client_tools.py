"""A scenario's `client_tools`, as UI actions."""

from collections.abc import Sequence

from signoff.errors import UsageError
from signoff.plugins.actions import Action, action_of
from signoff.scenario.format import ClientTool, Settings
from signoff.scenario.layer import Source
from signoff.schemas import flaw
from signoff.ui_actions import ToolError, UIAction
from signoff.values import Json, Obj


def client_tools(sources: Sequence[Source[Settings]]) -> dict[str, UIAction]:
    """Each tool by its name, from the first source that has it."""
    actions: dict[str, UIAction] = {}
    for source in sources:
        tools = source.spec.client_tools
        for n, tool in enumerate(tools):
            if tool.name in (earlier.name for earlier in tools[:n]):
                message = f"two client tools are named {tool.name}"
                raise UsageError(message, source.place("client_tools", n))
            if problem := flaw(tool.parameters):
                raise UsageError(problem, source.place("client_tools", n, "parameters"))
            actions.setdefault(tool.name, _as_action(tool))
    return actions


def _as_action(tool: ClientTool) -> UIAction:
    async def run(args: Obj) -> Json:
        if tool.error:
            raise ToolError(tool.error)
        return tool.result

    return action_of(
        Action(tool.name, tool.description, tool.parameters, run, tool.confirm, tool.refusal)
    )
