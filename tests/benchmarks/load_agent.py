"""A canned AG-UI agent for timing clients: one event per HTTP chunk, as real servers send them.

The last user message picks the work: "tokens N", "args N", "state N", "approve" or "slow MS".
Prints its port, then serves on loopback until it is ended.
"""

import asyncio
import functools
import itertools
import json

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}},
    "required": ["approved"],
}
serial = itertools.count()


def frames(events):
    bodies = (b"data: %s\n\n" % json.dumps(e, separators=(",", ":")).encode() for e in events)
    return b"".join(b"%x\r\n%s\r\n" % (len(b), b) for b in bodies)


def text(message_id, deltas):
    yield {"type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant"}
    for delta in deltas:
        yield {"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": delta}
    yield {"type": "TEXT_MESSAGE_END", "messageId": message_id}


def call(call_id, name, deltas):
    yield {"type": "TOOL_CALL_START", "toolCallId": call_id, "toolCallName": name}
    for delta in deltas:
        yield {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": delta}
    yield {"type": "TOOL_CALL_END", "toolCallId": call_id}


def result(call_id, content):
    return {
        "type": "TOOL_CALL_RESULT",
        "messageId": f"r{call_id}",
        "toolCallId": call_id,
        "content": content,
    }


@functools.cache
def bulk(kind, n):
    words = [f"word{i % 97} " for i in range(n)]
    if kind == "tokens":
        return frames(text("m", [*words, "done"]))
    if kind == "args":
        return frames(
            [
                *call("c", "write", ['{"body":"', *words, '"}']),
                result("c", "ok"),
                *text("m", ["done"]),
            ]
        )
    rows = [{"id": i, "title": f"row {i}", "status": "pending"} for i in range(1000)]
    patches = (
        [{"op": "replace", "path": f"/rows/{i % 1000}/status", "value": f"s{i}"}] for i in range(n)
    )
    return frames(
        [
            {"type": "STATE_SNAPSHOT", "snapshot": {"rows": rows}},
            *({"type": "STATE_DELTA", "delta": patch} for patch in patches),
            *text("m", ["done"]),
        ]
    )


async def answer(request):
    run = {"threadId": request["threadId"], "runId": request["runId"]}
    kind, _, size = next(m for m in reversed(request["messages"]) if m["role"] == "user")[
        "content"
    ].partition(" ")
    end, n, words = {"type": "RUN_FINISHED", **run}, next(serial), ["word "] * 50
    if kind == "slow":
        await asyncio.sleep(int(size) / 1000)
    if kind in ("tokens", "args", "state"):
        body = bulk(kind, int(size))
    elif resume := request.get("resume"):
        verdict = "done" if resume[0]["payload"]["approved"] is True else "denied"
        body = frames(
            [result(resume[0]["interruptId"][1:], verdict), *text(f"m{n}", [*words, verdict])]
        )
    else:
        body = frames(
            [*text(f"m{n}", words), *call(f"c{n}", "delete_file", ['{"path":', '"a.txt"}'])]
        )
        pause = {
            "id": f"ic{n}",
            "reason": "tool_call",
            "toolCallId": f"c{n}",
            "responseSchema": SCHEMA,
        }
        end["outcome"] = {"type": "interrupt", "interrupts": [pause]}
    return HEAD + frames([{"type": "RUN_STARTED", **run}]) + body + frames([end]) + b"0\r\n\r\n"


async def connection(reader, writer):
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.split(b"content-length:")[1].split(b"\r\n")[0])
            writer.write(await answer(json.loads(await reader.readexactly(length))))
            await writer.drain()
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(connection, "127.0.0.1", 0, backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
