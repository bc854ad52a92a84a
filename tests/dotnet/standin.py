"""A stand-in for the .NET AG-UI server and a scripted model, faults included.

test_standin.py holds it to captures of the real builds. To try it by hand:
`python -m tests.dotnet.standin 0.0.5`.
"""

import json
import secrets
import sys
from contextlib import suppress

from tests.support.wire import Wire, frames

BUILDS = ("0.0.5", "main", "af", "af-sessions", "pr2450", "step04")
GATED, REJECTED = "delete_file", "Tool call invocation rejected."
SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}},
    "required": ["approved"],
}

REPORT, OTHER, A, B = ((GATED, {"path": f"{name}.txt"}) for name in ("report", "other", "a", "b"))
WEATHER = "get_weather", {"city": "Paris"}
BACKGROUND = "change_background", {"background": "blue"}
STEPS = [{"description": f"Step {n}", "status": "enabled"} for n in range(1, 6)]
PLAN = "generate_task_steps", {"steps": STEPS}
# For each message, the batches of calls that the model makes, one after another.
SCRIPT = {
    "weather": [[WEATHER]],
    "delete": [[REPORT]],
    "delete two": [[A, B]],
    "delete then delete other": [[REPORT], [OTHER]],
    "weather delete": [[WEATHER, REPORT]],
    "background": [[BACKGROUND]],
    "background then delete": [[BACKGROUND], [REPORT]],
    "mixed": [[BACKGROUND, REPORT]],
    "mixed two": [[BACKGROUND, A, B]],
    "mixed weather": [[BACKGROUND, WEATHER]],
    "plan": [[PLAN]],
    "plan delete": [[PLAN, REPORT]],
}


class ServerError(Exception):
    """What the real server throws, and answers with a bare HTTP 500."""


class StandIn(Wire):
    """One build over HTTP. It hands out `call_ids` before it makes up any of its own."""

    def __init__(self, build, call_ids=()):
        assert build in BUILDS
        super().__init__(self._respond)
        self.build, self.effects, self.issued = build, [], set()
        self.call_ids = iter(call_ids)

    @property
    def deleted(self):
        return sorted(entry["path"] for entry in self.effects)

    @property
    def runs(self):
        return [request for request in self.requests if request]

    def _respond(self, request):
        if request.json is None:
            body = json.dumps(self.effects).encode()
            return request.reply(body, headers={"content-type": "application/json"})
        try:
            return request.reply(frames(_Run(self, request.json).events()))
        except ServerError:
            return request.reply(b"", 500, {})


class _Run:
    """The answer to one request. Calls are in .NET's form: `callId`, `name` and `arguments`."""

    def __init__(self, server, request):
        self.server, self.build, self.request = server, server.build, request
        messages = request["messages"]
        self.client_tools = {tool["name"] for tool in request.get("tools", ())}
        self.batches = [list(map(_from_wire, m.get("toolCalls", ()))) for m in messages]
        self.calls = [call for batch in self.batches for call in batch]
        self.results = [m for m in messages if m["role"] == "tool"]
        self.answered = {result["toolCallId"] for result in self.results}
        self.used_client_tools = self.client_tools & {
            call["name"] for call in self.calls if call["callId"] in self.answered
        }
        # One client tool's result, however old, makes the server take the request as its sequel.
        self.continues = bool(self.used_client_tools)
        self.hides_calls = self.continues and self.build not in ("main", "pr2450")
        said = max(n for n, message in enumerate(messages) if message["role"] == "user")
        self.say = messages[said]["content"]
        self.heard = [m["content"] for m in messages[said:] if m["role"] == "tool"]
        self.interrupts = []

    def events(self):
        ids = {key: self.request[key] for key in ("threadId", "runId")}
        events = [*self._settle(self._verdicts()), *self._ask_the_model()]
        self.server.issued |= {interrupt["id"] for interrupt in self.interrupts}
        paused = {"type": "interrupt", "interrupts": self.interrupts}
        outcome = paused if self.interrupts else {"type": "success"}
        end = {"type": "RUN_FINISHED", **ids, "outcome": outcome}
        return [{"type": "RUN_STARTED", **ids}, *events, end]

    def _verdicts(self):
        """Each call that the request decides, and whether it is approved."""
        resume = self.request.get("resume", ())
        if self.build == "af-sessions" and self.server.issued & {e["interruptId"] for e in resume}:
            raise ServerError
        payloads = [each["payload"] for each in resume if isinstance(each.get("payload"), dict)]
        verdicts = [(p["toolCall"], p.get("approved") is True) for p in payloads if "toolCall" in p]
        if self.build == "step04":
            verdicts += self._verdicts_in_tool_messages()
        if self.build == "pr2450":
            verdicts = self._checked_against_the_history(verdicts)
        return sorted(verdicts, key=lambda verdict: verdict[1])

    def _verdicts_in_tool_messages(self):
        asked = {c["callId"]: c for c in self.calls if c["name"] == "request_approval"}
        for result in (each for each in self.results if each["toolCallId"] in asked):
            try:
                approved = json.loads(result["content"])["approved"]
            except (ValueError, TypeError, KeyError):
                raise ServerError from None
            request = asked[result["toolCallId"]]["arguments"]["request"]
            real = request["function_name"], request["function_arguments"]
            with suppress(ValueError):
                self.heard.remove(result["content"])
            yield _call(result["toolCallId"], *real), approved is True

    def _checked_against_the_history(self, verdicts):
        echoed = [call for call, _ in verdicts]
        batch = next((batch for batch in reversed(self.batches) if batch), [])
        clients = [call for call in batch if call["name"] in self.client_tools]
        for call in echoed + (clients if echoed else []):
            if call not in batch or call not in echoed or call["callId"] in self.answered:
                raise ServerError
        return [(call, approved) for call, approved in verdicts if call not in clients]

    def _settle(self, verdicts):
        if not self.continues and self.build != "pr2450":
            yield from _stream([call for call, _ in verdicts])
        for call, approved in verdicts:
            yield self._result(call, approved)
        if self.continues and self.build != "pr2450":
            open_batches = (
                [call for call in batch if call["callId"] not in self.answered]
                for batch in reversed(self.batches)
            )
            for call in next(filter(None, open_batches), ()):
                if call["name"] not in self.client_tools:
                    yield self._result(call)

    def _ask_the_model(self):
        made = 0
        for planned in SCRIPT.get(self.say, ()):
            if len(self.heard) <= made:
                batch = [_call(self._new_id(), *each) for each in planned]
                names = {call["name"] for call in batch}
                held = self.client_tools if self.build == "pr2450" else self.used_client_tools
                if names & {GATED, *held}:
                    yield from self._hold(batch)
                    return
                yield from () if self.hides_calls else _stream(batch)
                if names & self.client_tools:
                    return
                yield from map(self._result, batch)
            made += len(planned)
        message = {"messageId": _message_id()}
        text = "Result: " + " | ".join(self.heard) if self.heard else "Hello there."
        yield {"type": "TEXT_MESSAGE_START", **message, "role": "assistant"}
        yield {"type": "TEXT_MESSAGE_CONTENT", **message, "delta": text}
        yield {"type": "TEXT_MESSAGE_END", **message}

    def _hold(self, batch):
        if self.build == "step04":
            return () if self.continues else _stream(list(map(_disguised, batch)))
        if self.build == "pr2450":
            asked = [call for call in batch if call["name"] == GATED]
        elif self.client_tools and not self.continues:
            asked = []
        else:
            asked = [call for call in batch if call["name"] not in self.client_tools]
        self.interrupts = list(map(_interrupt, asked))
        return _stream(batch, held=True)

    def _result(self, call, approved=True):
        text, arguments = REJECTED, call["arguments"]
        if approved and call["name"] == GATED:
            self.server.effects.append({"path": arguments["path"]})
            text = f"Deleted {arguments['path']}"
        elif approved:
            text = f"Sunny in {arguments['city']}"
        self.heard.append(text)
        ids = dict.fromkeys(("messageId", "toolCallId"), call["callId"])
        return {
            "type": "TOOL_CALL_RESULT",
            **ids,
            "content": json.dumps(text) if approved else text,
        }

    def _new_id(self):
        return next(self.server.call_ids, f"call_{secrets.token_hex(4)}")


def _call(call_id, name, arguments):
    return {"callId": call_id, "name": name, "arguments": arguments}


def _from_wire(call):
    return _call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))


def _message_id():
    return f"chatcmpl-{secrets.token_hex(4)}"


def _disguised(call):
    request = {
        "approval_id": f"ficc_{call['callId']}",
        "function_name": call["name"],
        "function_arguments": call["arguments"],
        "message": f"Approve execution of '{call['name']}'?",
    }
    return _call(call["callId"], "request_approval", {"request": request})


def _interrupt(call):
    return {
        "id": f"ficc_{call['callId']}",
        "reason": "tool_call",
        "message": f"Approval required for tool call: {call['name']}",
        "toolCallId": call["callId"],
        "responseSchema": SCHEMA,
    }


def _stream(batch, held=False):
    contents = [{"$type": "functionCall", **call} for call in batch]
    if held:
        contents = [
            {"$type": "toolApprovalRequest", "toolCall": c, "requestId": f"ficc_{c['callId']}"}
            for c in contents
        ]
    parent = _message_id()
    raw = {"role": "assistant", "contents": contents, "messageId": parent}
    raw |= {"continuationToken": None}
    for call in batch:
        ids = {"toolCallId": call["callId"]}
        start = {"parentMessageId": parent, "toolCallName": call["name"], "rawEvent": raw}
        yield {"type": "TOOL_CALL_START", **ids, **start}
        arguments = json.dumps(call["arguments"], separators=(",", ":"))
        yield {"type": "TOOL_CALL_ARGS", **ids, "delta": arguments}
        yield {"type": "TOOL_CALL_END", **ids}


if __name__ == "__main__":
    with StandIn(sys.argv[1]) as standin, suppress(KeyboardInterrupt):
        print(standin.url, flush=True)
        standin.closing.wait()
