"""A plugin whose UI actions log each of their runs in `context.data["runs"]`."""

import signoff


@signoff.ui_action(confirm=False)
async def preview(path: str, context: signoff.Context) -> str:
    context.data["runs"].append(path)
    return "Previewed"


@signoff.ui_action(confirm=True)
async def share(path: str, context: signoff.Context) -> str:
    context.data["runs"].append(path)
    return "Shared"


def signoff_actions():
    return [preview, share]
