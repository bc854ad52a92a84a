"""`pytest.fail()` in a plugin is that plugin's fault, although it raises no Exception."""

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses
from tests.support.library import DONE, REJECT

PREAMBLE = """
import httpx, pytest, signoff
from ag_ui.core import RunStartedEvent
def fail(*args):
    pytest.fail("not today")
"""
DIALECT = """
class Mine(signoff.Dialect):
    name = "mine"
    is_synthetic = fail
def signoff_dialects():
    return [Mine()]
"""
AUTH = """
class Mine(httpx.Auth):
    auth_flow = fail
def signoff_auth():
    return Mine()
"""
BLOCK = """
class Mine(signoff.Block):
    summary = fail
def handle(event: RunStartedEvent, context):
    return Mine()
def signoff_handlers():
    return [handle]
"""


@pytest.mark.parametrize(
    ("source", "code", "requests"),
    [
        ("fail()", 2, 0),
        ("def signoff_matchers(): fail()", 2, 0),
        ("def signoff_matchers(): return {'odd': signoff.Operator(max, check=fail)}", 2, 0),
        ("def signoff_matchers(): return {'odd': fail}", 1, 1),
        ("def signoff_matchers(): return {'odd': max}" + DIALECT, 3, 1),
        ("def signoff_matchers(): return {'odd': max}" + AUTH, 3, 0),
    ],
    ids=["on import", "in a hook", "in a check", "in an operator", "in a dialect", "in auth"],
)
def test_it_is_reported_and_nothing_is_approved(project, source, code, requests):
    project.write("p.py", PREAMBLE + source)
    policy = [REJECT | {"args": {"q": {"odd": 1}}}]
    scenario = {"plugins": ["p.py"], "policy": policy, "turns": [{"say": "go"}]}
    with ScriptedAgent(calls("run", {"q": 1}) + pauses(approval()), DONE) as agent:
        done = project.run(scenario, "--url", agent.url, "--auto", "approve")
    assert (done.code, len(agent.requests)) == (code, requests), done.err
    assert "Failed: not today" in done.out + done.err
    assert "Traceback" not in done.out + done.err


def test_a_summary_that_fails_does_not_cost_the_report(project):
    project.write("p.py", PREAMBLE + BLOCK)
    done = project.run({"url": "demo", "plugins": ["p.py"], "turns": [{"say": "hello"}]})
    assert "Mine.summary raised Failed: not today" in str(done.report)
