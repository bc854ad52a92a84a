"""Confirms without signoff the faults that the audit reports for LangChain's middleware."""

import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest

from tests.interop.target import effects
from tests.interop.targets import TARGETS

pytestmark = pytest.mark.interop
LANGCHAIN = [each for each in TARGETS if "LangChain," in each.label and "legacy" in each.label]


@pytest.mark.parametrize("target", LANGCHAIN, ids=lambda each: each.label)
def test_langchains_wrong_id_and_race_by_direct_requests(target):
    yes = {"type": "approve"}
    payload = yes if "per-call" in target.command else {"decisions": [yes]}

    def post(body):
        lines = httpx.post(url, json=body, trust_env=False, timeout=60).text.split("\n")
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    def runs_after(times, wrong_id=None):
        message = {"id": "u", "role": "user", "content": "delete"}
        # The server makes the two answers of a race overlap, so that it is never lost by chance.
        thread = f"{'race' if times > 1 else 'single'}-{uuid4()}"
        body = {"threadId": thread, "runId": "1", "messages": [message]}
        body |= {"tools": [], "context": [], "state": {}, "forwardedProps": {}}
        events = post(body)
        signals = [event["rawEvent"] for event in events if event["type"] == "CUSTOM"]
        [interrupt] = signals or events[-1]["outcome"]["interrupts"]
        entry = {
            "interruptId": wrong_id or interrupt["id"],
            "status": "resolved",
            "payload": payload,
        }
        before = len(effects(url))
        with ThreadPoolExecutor(times) as pool:
            list(pool.map(post, [body | {"resume": [entry]}] * times))
        return len(effects(url)) - before

    with target.running() as url:
        assert runs_after(1, wrong_id="f" * 32) == 1
        assert runs_after(2) == 2
