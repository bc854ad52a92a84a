"""For testing plugins and programs: a scripted agent behind real HTTP, and rendered output."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import StringIO
from pathlib import Path
from typing import Self, TypeAlias, Unpack

from starlette.routing import Route

from signoff.agents.events import approval, calls, fails, pauses, returns, says, whole_run
from signoff.agents.server import Frame, application, endpoint, serving
from signoff.api import connect
from signoff.blocks.block import Block
from signoff.blocks.turn import Turn
from signoff.keys import Keys
from signoff.plugins.loader import PluginLoader
from signoff.scenario.defaults import Defaults
from signoff.scenario.resolve import resolve
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options, inline
from signoff.terminal.painter import Painter
from signoff.values import Obj

__all__ = [
    "ScriptedAgent",
    "approval",
    "calls",
    "converse",
    "fails",
    "pauses",
    "render",
    "returns",
    "says",
]

_Events: TypeAlias = Iterable[Obj | Sequence[Obj]]


class ScriptedAgent:
    """Answers each request with the next reply: events, or a function from request to events.

    RUN_STARTED and RUN_FINISHED are added. Use it in a `with` block, which serves it on loopback.
    """

    def __init__(self, *replies: _Events | Callable[[Obj], _Events]) -> None:
        self.requests: list[Obj] = []
        """What it was sent, in wire form."""
        self.url = ""
        self._replies = iter(replies)
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        app = application([Route("/", endpoint(self._respond), methods=["POST"])])
        self.url = self._stack.enter_context(serving(app))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _respond(self, request: Obj) -> Iterator[Frame]:
        self.requests.append(request)
        reply = next(self._replies, fails(f"the script has no reply {len(self.requests)}"))
        return iter(whole_run(request, reply(request) if callable(reply) else reply))


def converse(url: str | None, *texts: str, **keys: Unpack[Keys]) -> Turn:
    """Send messages in one conversation, and give the last turn. Takes what `connect` takes."""

    async def talk() -> Turn:
        async with connect(url, **keys) as conversation:
            return [await conversation.send(text) for text in texts][-1]

    return asyncio.run(talk())


def render(block: Block, *, width: int = 80, **keys: Unpack[Keys]) -> str:
    """A block as the terminal would show it, without colour. Pass `plugins` for their renderers."""
    output, config = StringIO(), keys.pop("config", None)
    keys.pop("auto", None)
    options = Options(defaults=Defaults(Path(config)) if config else None)
    source = inline("render()", **keys)

    async def draw() -> None:
        async with PluginLoader() as loader:
            scenario = await resolve(source, options, loader)
            painter = Painter(scenario.plugins.renderers, redactor_for(scenario), output, width)
            painter.show(painter.picture(block))

    with ThreadPoolExecutor(1) as thread:  # the caller may be in an event loop already
        thread.submit(asyncio.run, draw()).result()
    return output.getvalue()
