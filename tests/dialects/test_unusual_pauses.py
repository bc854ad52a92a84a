"""Pauses that differ from the captures in a way that decides what may be sent."""

import json

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    causes,
    fails_with,
    payloads,
    results_in,
)

OK = says("OK")
REPORT, SECRET = {"path": "report.txt"}, {"path": "secret"}
BOOLEANS = {"approve": True, "reject": False}
WHERE = [{"name": "where", "result": "Paris"}]
ACTION = {"name": "delete_file", "args": REPORT}


def review(**allowed):
    configs = [{"action_name": tool, "allowed_decisions": each} for tool, each in allowed.items()]
    return DELETE + bare_pause({"action_requests": [ACTION], "review_configs": configs}, "i")


def without_id(value):
    return [{"type": "CUSTOM", "name": "on_interrupt", "value": value}]


@pytest.mark.parametrize(
    "metadata",
    [
        {"agent_framework": {"function_call": {"arguments": SECRET}}},
        {"strandsName": "gate", "tool_input": SECRET},
    ],
)
def test_rules_see_the_arguments_that_the_server_holds_not_those_it_streamed(metadata):
    first = DELETE + pauses(approval(metadata=metadata))
    _, requests = against(first, DONE, policy=[{"args": SECRET} | REJECT, APPROVE])
    assert payloads(requests) == [{"approved": False}]


@pytest.mark.parametrize("metadata", [{"agent_framework": {}}, {"strandsName": "gate"}])
def test_they_see_the_streamed_ones_if_it_states_none(metadata):
    first = DELETE + pauses(approval(metadata=metadata))
    _, requests = against(first, DONE, policy=[{"args": REPORT} | REJECT, APPROVE])
    assert payloads(requests) == [{"approved": False}]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("rm", {"originalFunctionCall": {"id": "c", "name": "ls"}}),
        ("rm", {"function_call_id": "c"}),
        ("rm", {"request": {"function_name": "ls"}}),
        ("confirm_changes", {"all": True}),
    ],
)
def test_a_tool_that_resembles_a_frameworks_own_call_is_still_a_tool(tool, args):
    result, _ = against(calls(tool, args) + DONE, policy=[{"tool": tool} | REJECT])
    assert fails_with(result, "policy", "its gate is gone"), causes(result)


def test_a_pause_about_a_call_that_was_never_made_is_not_approved():
    result, requests = against(pauses(approval("ghost")), auto="approve", dialect=BOOLEANS)
    assert fails_with(result, "protocol", "the call ghost, which was never made"), causes(result)
    assert len(requests) == 1


def test_a_declared_spelling_that_the_schema_refuses_gives_way_to_the_schemas():
    assert payloads(against(ASKS, DONE, auto="reject", dialect=BOOLEANS)[1]) == [
        {"approved": False}
    ]


def test_a_declared_spelling_that_the_schema_takes_is_used():
    declared = {
        "approve": {"approved": True, "by": "me"},
        "reject": {"approved": False, "by": "me"},
    }
    assert payloads(against(ASKS, DONE, auto="reject", dialect=declared)[1]) == [declared["reject"]]


def test_a_request_for_input_on_a_call_is_not_approved_whatever_its_schema():
    result, requests = against(DELETE + pauses(approval(reason="input_required")), auto="approve")
    assert fails_with(result, "unanswered", "nobody answered delete_file"), causes(result)
    assert len(requests) == 1


def test_no_yes_is_guessed_for_a_pause_that_names_no_call():
    pause = pauses({"id": "i", "reason": "confirm", "responseSchema": {"type": "boolean"}})
    result, requests = against(pause, OK, auto="approve")
    assert fails_with(result, "unanswered", "nobody answered the pause"), causes(result)
    assert len(requests) == 1


def test_langchain_allows_each_tool_only_its_own_decisions():
    result, requests = against(review(ls=["approve"], delete_file=["reject"]), auto="approve")
    assert fails_with(result, "policy", "allows only reject for this tool"), causes(result)
    assert len(requests) == 1


def test_langchain_takes_an_answer_where_it_allows_only_that():
    _, requests = against(review(delete_file=["respond"]), DONE, policy=[{"answer": "Keep it"}])
    assert payloads(requests) == [{"decisions": [{"type": "respond", "message": "Keep it"}]}]


def test_a_langchain_review_does_not_take_the_id_of_another_tools_call():
    result, _ = against(calls("ls", {}, "ls") + review()[3:], returns("a", "ls"), auto="approve")
    assert fails_with(result, "unanswered", "delete_file (i-0) was allowed"), causes(result)


@pytest.mark.parametrize(
    "value",
    [
        {"action_requests": [ACTION]},
        ACTION | {"tool_call_id": "call-1"},
        ACTION | {"type": "tool_approval"},
        {"action_requests": [{"name": "delete_file"}], "review_configs": []},
    ],
)
def test_a_graphs_own_pause_that_resembles_langchains_gets_no_guessed_no(value):
    result, requests = against(DELETE + bare_pause(value), DONE, policy=[REJECT])
    assert fails_with(result, "policy", "how it wants yes and no written"), causes(result)
    assert len(requests) == 1


def test_parallel_interrupts_without_ids_are_not_answered():
    result, requests = against(without_id("A?") + without_id("B?"), policy=[{"answer": "yes"}])
    assert fails_with(result, "policy", "parallel interrupts without ids"), causes(result)
    assert len(requests) == 1


def test_rules_match_inside_a_value_that_comes_as_json_text():
    rules = [{"value": SECRET} | REJECT, APPROVE]
    _, [_, second] = against(without_id(json.dumps(SECRET)), OK, policy=rules, dialect=BOOLEANS)
    assert second["forwardedProps"] == {"command": {"resume": False}}


def test_a_declared_dotnet_server_has_the_calls_beside_a_client_call_decided():
    first = calls("where", {}, "ui") + DELETE
    keys = {
        "dialect": "dotnet",
        "client_tools": WHERE,
        "policy": [{"tool": "delete_file"} | REJECT],
    }
    _, [_, second] = against(first, OK, **keys)
    assert results_in(second) == {"ui": "Paris", "call-1": "Tool call invocation rejected."}


def test_langchain_sends_no_decision_that_a_per_call_schema_leaves_out():
    shape = {"properties": {"type": {"const": "reject"}}}
    [event] = bare_pause(ACTION | {"type": "tool_approval", "tool_call_id": "call-1"}, "i")
    event["rawEvent"]["response_schema"] = {"$defs": {"Reject": shape}}
    result, requests = against([*DELETE, event], DONE, auto="approve")
    assert fails_with(result, "policy", "allows only reject for this tool"), causes(result)
    assert len(requests) == 1


def test_a_graphs_own_pause_after_a_langchain_review_is_not_missed():
    result, _ = against(review(), DONE + bare_pause("Publish?"), turn={"policy": [APPROVE]})
    assert fails_with(result, "unanswered", 'nobody answered the pause "Publish?"'), causes(result)


def test_an_interrupt_from_a_declared_agno_server_is_answered_as_an_interrupt():
    assert payloads(against(ASKS, DONE, dialect="agno", auto="reject")[1]) == [{"approved": False}]
