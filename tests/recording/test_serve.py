import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import httpx
import pytest

import signoff
from signoff.testing import approval, calls, converse, pauses, returns, says
from tests.support.command import Project
from tests.support.wire import Wire, run

RULES = {"yes": {"do": "approve"}, "no": {"do": "reject", "reason": "recorded"}}


def agent(request):
    """Like a real one, it makes up new ids each time."""
    if resume := request.json.get("resume"):
        time.sleep(0.4)
        call_id = resume[0]["interruptId"].removeprefix("approve-")
        verdict = "ran" if resume[0]["payload"]["approved"] else "did not run"
        request.reply(run(returns(verdict, call_id), says(f"It {verdict}.")))
    else:
        call_id, soon = uuid4().hex, datetime.now(UTC) + timedelta(seconds=3)
        request.reply(
            run(calls("rm", {}, call_id), pauses(approval(call_id, expiresAt=soon.isoformat())))
        )


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("serve"))
    with Wire(agent) as wire:
        for name, rule in RULES.items():
            project.write(
                f"s/{name}.yaml", {"url": wire.url, "policy": [rule], "turns": [{"say": "go"}]}
            )
        assert project.signoff("run", "s", "--record", "tapes").code == 0
    time.sleep(3)  # past the recorded expiry
    with project.serving("tapes", "--paced") as url:
        yield url


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [(RULES["yes"], "ran"), (RULES["no"], "did not run"), ({"do": "reject"}, "did not run")],
)
def test_the_decision_chooses_the_branch_turn_after_turn(url, rule, verdict):
    started = time.monotonic()
    turn = converse(url, "go", "go", policy=[rule])
    assert (turn.text, turn.blocks[0].inner.result) == (f"It {verdict}.", verdict)
    assert time.monotonic() - started > 0.7, "it keeps the original pace"


@pytest.mark.parametrize(
    ("say", "rule"), [("stay", RULES["yes"]), ("go", {"do": "approve", "edit": {"a": 1}})]
)
def test_what_was_not_recorded_is_an_error(url, say, rule):
    with pytest.raises(signoff.AgentError, match="No recording has"):
        converse(url, say, policy=[rule])


@pytest.mark.parametrize(
    ("origin", "allowed"), [("http://localhost:5173", True), ("http://localhost.example", False)]
)
def test_only_local_pages_may_call_it(url, origin, allowed):
    asking = {"origin": origin, "access-control-request-method": "POST"}
    response = httpx.options(url, headers=asking, trust_env=False)
    assert ("access-control-allow-origin" in response.headers) == allowed
