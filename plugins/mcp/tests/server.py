"""A small MCP server for the tests. It speaks over stdio, or over HTTP with `--http`.

It notes its process id and each call in the file that JOURNAL names. QUIRK makes it misbehave.
"""

import asyncio
import os
import socket
import sys
import time
from pathlib import Path

import uvicorn
from mcp import MCPError, stdio_server, types
from mcp.server import Server, ServerRequestContext

QUIRK = os.environ.get("QUIRK")
PAGE_SIZE = 2
TOOLS = [
    types.Tool(
        name="read_file",
        description="Read a text file.",
        input_schema={
            "type": "object",
            "properties": {"path": {"type": "string"}},
            "required": ["path"],
        },
        annotations=types.ToolAnnotations(read_only_hint=True, destructive_hint=False),
    ),
    types.Tool(name="echo", description="Give back this result.", input_schema={"type": "object"}),
    types.Tool(name="refuse", description="Give this error code.", input_schema={"type": "object"}),
    types.Tool(name="hang", description="Never answer.", input_schema={"type": "object"}),
    types.Tool(name="crash", description="Die.", input_schema={"type": "object"}),
]


def note(line: str) -> None:
    with Path(os.environ["JOURNAL"]).open("a") as journal:
        print(line, file=journal)


async def list_tools(
    context: ServerRequestContext[object], params: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    start = int(params.cursor) if params and params.cursor else 0
    end = start + PAGE_SIZE
    after_the_last = "0" if QUIRK == "circle" else None
    cursor = str(end) if end < len(TOOLS) else after_the_last
    return types.ListToolsResult(tools=TOOLS[start:end], next_cursor=cursor)


async def call_tool(
    context: ServerRequestContext[object], params: types.CallToolRequestParams
) -> types.CallToolResult:
    note(f"call {params.name}")
    args = params.arguments or {}
    match params.name:
        case "echo":
            return types.CallToolResult.model_validate(args)
        case "refuse":
            raise MCPError(args["code"], "not like that")
        case "hang":
            time.sleep(600)  # blocks the loop, so that closing stdin does not end the process
        case "crash":
            print("\x1b[31mout of cheese", file=sys.stderr, flush=True)
            os._exit(1)
    path = Path(args["path"])
    text = path.read_text() if path.exists() else "no such file"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=not path.exists())


async def serve() -> None:
    server = Server[object]("test", on_list_tools=list_tools, on_call_tool=call_tool)
    if "--http" in sys.argv:
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        await uvicorn.Server(config).serve([listener])
    else:
        print("a banner, which is not JSON", flush=True)
        async with stdio_server() as (read, write):
            await server.run(read, write, server.create_initialization_options())


if __name__ == "__main__":
    note(f"pid {os.getpid()}")
    print("\x1b[2Jstarting", file=sys.stderr, flush=True)
    asyncio.run(serve())
