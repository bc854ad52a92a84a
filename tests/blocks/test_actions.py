"""UI actions: declared, validated, run once, answered under their call id."""

import time

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DONE,
    REJECT,
    against,
    fails_with,
    kinds,
    payloads,
    play,
    results_in,
)
from tests.support.wire import Wire, run

PLUGIN = '''
import time
import signoff

@signoff.ui_action(confirm=False)
def count(step: int, context: signoff.Context) -> dict:
    """Count up."""
    context.data["total"] = context.data.get("total", 0) + step
    return {"total": context.data["total"]}

@signoff.ui_action(confirm=True, refusal="Not today.")
async def pay(amount: int, pin: signoff.Answer[str] = "none") -> str:
    return f"paid {amount} with {pin}"

@signoff.ui_action(confirm=False)
def explode() -> str:
    raise OSError("disk full")

@signoff.ui_action(confirm=False)
def dawdle(seconds: float) -> str:
    time.sleep(seconds)
    return "awake"

def signoff_actions():
    return [count, pay, explode, dawdle]
'''
OK, COUNT = says("OK"), calls("count", {"step": 1})
STEPS = calls(
    "generate_task_steps", {"steps": [{"description": d, "status": "enabled"} for d in "ABCDE"]}
)


@pytest.fixture
def plugins(project):
    return [str(project.write("actions.py", PLUGIN)), "dojo"]


def test_the_server_gets_a_declaration_and_then_one_result(plugins):
    result, [first, second] = against(COUNT, OK, plugins=plugins)
    assert first["tools"][0] == {
        "name": "count",
        "description": "Count up.",
        "parameters": {
            "type": "object",
            "properties": {"step": {"type": "integer", "title": "Step"}},
            "required": ["step"],
            "additionalProperties": False,
        },
    }
    assert list(first["tools"][1]["parameters"]["properties"]) == ["amount"]
    assert results_in(second) == {"call-1": '{"total":1}'}
    assert "resume" not in second
    assert result.passed


def test_dojo_tools_are_sent_only_when_declared():
    assert against(OK)[1][0]["tools"] == []


def test_a_name_matches_exactly(plugins):
    result, requests = against(calls("Count", {"step": 1}), plugins=plugins)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert fails_with(result, "unanswered", "the call to Count (call-1) was left hanging")


def test_a_call_streamed_again_is_neither_run_nor_answered_again(plugins):
    again = COUNT + calls("count", {"step": 1}, "c2")
    result, requests = against(COUNT, again, COUNT + OK, plugins=plugins)
    assert [m["content"] for m in requests[2]["messages"] if m["role"] == "tool"] == [
        '{"total":1}',
        '{"total":2}',
    ]
    assert result.messages[1]["toolCalls"][0]["function"]["arguments"] == '{"step":1}'
    assert (result.status, len(requests)) == ("passed", 3)


@pytest.mark.parametrize(
    ("ending", "kind", "cause"),
    [
        (returns("done there"), "unanswered", "the server sent a result of its own"),
        ([{"type": "RUN_ERROR", "message": "no"}], "agent", "the agent failed: no"),
    ],
)
def test_it_runs_only_if_the_run_ends_waiting_for_it(plugins, ending, kind, cause):
    result, requests = against(calls("explode", {}) + ending, plugins=plugins)
    assert "plugin" not in kinds(result)
    assert fails_with(result, kind, cause)
    assert len(requests) == 1


@pytest.mark.parametrize("args", [{"step": "1"}, {}, {"step": 1, "more": 2}, "{oops"])
def test_invalid_arguments_go_back_as_an_error(plugins, args):
    result, [_, second] = against(calls("count", args), OK, plugins=plugins)
    assert "is invalid" in second["messages"][-1]["error"]
    assert kinds(result) == ["agent"]
    assert fails_with(result, "agent", "the call to count is invalid")


def test_when_one_raises_the_model_hears_and_siblings_keep_their_results(plugins):
    result, [_, second] = against(calls("explode", {}, "c0") + COUNT, OK, plugins=plugins)
    failed, fine = (message for message in second["messages"] if message["role"] == "tool")
    assert "disk full" in failed["content"] == failed["error"]
    assert fine["content"] == '{"total":1}'
    assert kinds(result) == ["plugin"]
    assert fails_with(result, "plugin", "explode raised OSError: disk full")


@pytest.mark.parametrize(
    ("rule", "content"),
    [
        (APPROVE, "paid 5 with none"),
        (APPROVE | {"answer": "1234", "edit": {"amount": 1}}, "paid 1 with 1234"),
        (REJECT, "Not today."),
        ({"do": "cancel"}, "Not today."),
    ],
)
@pytest.mark.parametrize("gate", [[], pauses(approval())], ids=["plain", "gated"])
def test_one_that_needs_a_decision_gets_one(plugins, gate, rule, content):
    result, [_, second] = against(
        calls("pay", {"amount": 5}) + gate, OK, plugins=plugins, policy=[rule]
    )
    assert results_in(second) == {"call-1": content}
    assert len(second.get("resume", [])) == len(gate)
    assert len(result.turns[0].approvals) == 1


@pytest.mark.parametrize(("tool", "runs"), [("count", False), ("*", True)])
def test_an_unprompted_one_obeys_only_a_rule_that_names_it(plugins, tool, runs):
    _, [_, second] = against(
        COUNT, OK, plugins=plugins, policy=[{"tool": tool} | REJECT], auto="reject"
    )
    assert ("total" in results_in(second)["call-1"]) == runs


def test_an_unprompted_one_waits_when_an_interrupt_gates_it(plugins):
    result, requests = against(calls("explode", {}) + pauses(approval()), plugins=plugins)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert fails_with(result, "unanswered", "nobody answered explode")


def test_results_and_approvals_continue_in_one_request(plugins):
    mixed = calls("count", {"step": 1}, "c0") + ASKS
    _, requests = against(mixed, DONE, plugins=plugins, auto="approve")
    assert (list(results_in(requests[1])), payloads(requests)) == (["c0"], [{"approved": True}])


@pytest.mark.parametrize(
    ("rule", "content"),
    [
        (
            APPROVE | {"answer": {"deselect": [2, 4]}},
            "The user selected the following steps: A, C, E",
        ),
        (REJECT, "The user rejected all proposed steps."),
    ],
)
def test_task_steps(rule, content):
    _, [_, second] = against(STEPS, OK, plugins=["dojo"], policy=[rule])
    assert results_in(second) == {"call-1": content}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"deselect": [0]}, "there is no step 0"),
        ({"deselect": [6]}, "there is no step 6"),
        ({"deselct": [1]}, "deselct: Extra inputs"),
    ],
)
def test_a_step_that_does_not_exist_is_an_error(answer, cause):
    result, requests = against(STEPS, OK, plugins=["dojo"], policy=[APPROVE | {"answer": answer}])
    assert (kinds(result), len(requests)) == (["policy"], 1)
    assert fails_with(result, "policy", f"its `answer` is invalid: {cause}")


def test_a_client_tool_needs_no_python_and_checks_its_arguments():
    tool = {
        "name": "where",
        "parameters": {"type": "object", "required": ["why"]},
        "result": {"city": "Paris"},
    }
    two = calls("where", {"why": "x"}) + calls("where", {}, "c2")
    _, [_, second] = against(two, OK, client_tools=[tool])
    assert results_in(second)["call-1"] == '{"city":"Paris"}'
    assert "'why' is a required property" in results_in(second)["c2"]


def test_an_agent_that_calls_forever_runs_out_of_rounds(plugins):
    with Wire(lambda r: r.reply(run(calls("count", {"step": 1}, r.json["runId"])))) as wire:
        result = play(wire.url, plugins=plugins, max_rounds=4)
    assert (kinds(result), len(wire.requests)) == (["unanswered"], 5)
    assert fails_with(result, "unanswered", "still wanted more after 4 continuations")


def test_a_slow_sync_action_stalls_nothing_else_and_is_bounded(project, plugins):
    def respond(request):
        last = request.json["messages"][-1]
        request.reply(
            run(
                calls("dawdle", {"seconds": float(last["content"])})
                if last["role"] == "user"
                else OK
            )
        )

    for name, seconds in (("a", 120), ("b", 0)):
        project.write(
            f"s/{name}.yaml", {"plugins": plugins, "timeout": 2, "turns": [{"say": str(seconds)}]}
        )
    started = time.monotonic()
    with Wire(respond) as wire:
        outcome = project.signoff("run", "s", "--url", wire.url, "--jobs", 2)
    assert outcome.out.startswith("PASS  b")
    assert "no result within 2 s" in outcome.out
    assert time.monotonic() - started < 60
