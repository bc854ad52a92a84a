"""Scenarios run in this process, which is quicker than the command, over real HTTP all the same."""

import asyncio
import json
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory

import signoff
from signoff.testing import approval, calls, pauses, returns, says
from tests.support.wire import Wire, run

DELETE = calls("delete_file", {"path": "report.txt"})
ASKS = DELETE + pauses(approval())
DONE = returns("Deleted") + says("Done.")
APPROVE, REJECT = {"do": "approve"}, {"do": "reject"}


def play(url, turn=None, binding=None, auto=None, **keys):
    """The result of a scenario with one turn, unless `turns` says otherwise."""
    scenario = {"url": url, "turns": [{"say": "go"} | (turn or {})]} | keys
    with TemporaryDirectory() as folder:
        file, policy = Path(folder, "scenario.yaml"), Path(folder, "policy.yaml")
        file.write_text(json.dumps(scenario, ensure_ascii=False))
        policy.write_text(json.dumps({"policy": binding or []}))
        return asyncio.run(signoff.run_scenario(file, policy=policy, auto=auto))


def against(*runs, **keys):
    """Play against a server that gives these runs in order. Gives the result and the requests."""
    with Wire(*(each if isinstance(each, bytes) else run(each) for each in runs)) as wire:
        return play(wire.url, **keys), wire.requests


def with_effects(*runs, **keys):
    """Each run is its events, or its events and the entries that it adds."""
    runs, effects = list(runs), []

    def respond(request):
        if request.json is None:
            return request.reply(json.dumps(effects).encode())
        step = runs.pop(0)
        events, entries = step if isinstance(step, tuple) else (step, [])
        effects.extend(entries)
        return request.reply(run(events))

    with Wire(respond) as wire:
        return play(wire.url, effects="/effects", **keys)


def kinds(result):
    return [problem.kind for problem in result.problems]


def payloads(requests):
    return [entry.get("payload") for request in requests for entry in request.get("resume", ())]


def results_in(request):
    return {m["toolCallId"]: m["content"] for m in request["messages"] if m["role"] == "tool"}


def causes(result):
    """Every problem as `kind: message`, for asserting the words of a cause."""
    return "\n".join(f"{problem.kind}: {problem.message}" for problem in result.problems)


def fails_with(result, kind, words):
    return any(each.kind == kind and words in each.message for each in result.problems)


def bare_pause(value, interrupt_id=None):
    """LangGraph's `interrupt(value)`, which names no call."""
    raw = {"id": interrupt_id or json.dumps(value), "value": value}
    return [{"type": "CUSTOM", "name": "on_interrupt", "value": value, "rawEvent": raw}]


def snapshot(*messages):
    return [{"type": "MESSAGES_SNAPSHOT", "messages": list(messages)}]


def call_message(tool, args, call_id="call-1"):
    function = {"name": tool, "arguments": json.dumps(args)}
    call = {"id": call_id, "type": "function", "function": function}
    return {"id": call_id, "role": "assistant", "toolCalls": [call]}


def in_a_loop(test):
    """Runs an async test."""
    return wraps(test)(lambda **fixtures: asyncio.run(asyncio.wait_for(test(**fixtures), 30)))
