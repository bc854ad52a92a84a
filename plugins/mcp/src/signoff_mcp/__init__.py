"""An MCP server's tools as UI actions, each behind an approval."""

import shlex
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from ag_ui.core import ContentPart
from mcp import Client, MCPError, StdioServerParameters, Tool, stdio_client
from mcp.types import INVALID_PARAMS
from pydantic import BaseModel, HttpUrl, field_validator, model_validator

import signoff
from signoff_mcp.content import content_of
from signoff_mcp.log import Log, open_log


class Settings(BaseModel, extra="forbid"):
    """Where the server is: a `command` to start, or the `url` of one that runs."""

    command: list[str] = []
    env: dict[str, str] = {}
    url: HttpUrl | None = None
    log: Path | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _split_words(cls, command: object) -> object:
        if not isinstance(command, str):
            return command
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":
            lexer.escape = ""  # a backslash is part of a path there
        return list(lexer)

    @model_validator(mode="after")
    def _names_one_server(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give the MCP server's `command` or its `url`, but not both")
        if self.env and self.url:
            raise ValueError("`env` is for a `command`, not for a `url`")
        return self


@dataclass
class Toolkit:
    """An open connection to the server, and the tools that it listed."""

    client: Client
    tools: list[Tool]
    log: Log

    async def call(self, name: str, args: signoff.Obj) -> str | list[ContentPart]:
        try:
            result = await self.client.call_tool(name, args)
        except MCPError as error:
            # The one code that blames the call. A closed pipe or an HTTP 502 is an MCPError too.
            if error.code == INVALID_PARAMS:
                raise signoff.ToolError(error.message) from error
            raise self.log.failure(error) from error
        if result.is_error:
            texts = [each.text for each in result.content if each.type == "text"]
            raise signoff.ToolError("\n".join(texts) or "The tool failed, and did not say why.")
        return content_of(result)


def signoff_settings() -> type[Settings]:
    return Settings


@asynccontextmanager
async def signoff_lifespan(settings: Settings) -> AsyncIterator[Toolkit]:
    with open_log(settings.log) as log:
        try:
            async with _client(settings, log) as client:
                yield Toolkit(client, await _list_tools(client), log)
        except Exception as error:
            raise log.failure(error) from error


def signoff_actions(resource: Toolkit) -> list[signoff.Action]:
    return [
        signoff.Action(
            name=tool.name,
            description=tool.description or tool.title or "",
            parameters=tool.input_schema,
            run=partial(resource.call, tool.name),
            confirm=True,  # `readOnlyHint` and the like are only the server's own claims
        )
        for tool in resource.tools
    ]


def _client(settings: Settings, log: Log) -> Client:
    if settings.url:
        # Kept open, a network error fails the call that met it, rather than the lifespan.
        return Client(str(settings.url), keep_open_on_network_error=True)
    program, *args = settings.command
    server = StdioServerParameters(command=program, args=args, env=settings.env)
    return Client(stdio_client(server, errlog=log.file))


async def _list_tools(client: Client) -> list[Tool]:
    tools: list[Tool] = []
    cursors: list[str | None] = [None]
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        tools += page.tools
        if page.next_cursor is None:
            return tools
        if page.next_cursor in cursors:
            raise ValueError("its pages go round in a circle")
        cursors.append(page.next_cursor)
