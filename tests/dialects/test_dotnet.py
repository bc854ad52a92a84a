"""The .NET AG-UI SDK's own test baselines (MIT), and odd runs. tests/dotnet has a whole server."""

import json

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support import PUBLIC_DATA
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    causes,
    fails_with,
    kinds,
    payloads,
    play,
    results_in,
)
from tests.support.wire import Wire, frames, run

FOLDER = PUBLIC_DATA / "wire" / "dotnet"
needs_baselines = pytest.mark.skipif(not FOLDER.is_dir(), reason="the .NET baselines are not here")
LOCATION = [{"name": "get_user_location", "result": "Tokyo"}]


def baseline(name, *rules, **keys):
    """The result, our last request, and the one that the .NET client sent."""
    exchanges = json.loads((FOLDER / f"{name}.json").read_text())["exchanges"]
    result, requests = against(
        *(frames(each["events"]) for each in exchanges), policy=list(rules), **keys
    )
    return result, requests[-1], exchanges[-1]["request"]


@needs_baselines
@pytest.mark.parametrize(
    ("keys", "roles"), [({}, ["user"]), ({"dialect": "dotnet-keep"}, ["user", "assistant"])]
)
def test_an_approval_echoes_the_call(keys, roles):
    result, ours, theirs = baseline("approval", APPROVE, **keys)
    assert ours["resume"] == theirs["resume"]
    assert [message["role"] for message in ours["messages"]] == roles
    assert json.loads(result.messages[1]["toolCalls"][0]["function"]["arguments"]) == {
        "filename": "report-draft.txt"
    }
    assert result.passed


@needs_baselines
@pytest.mark.parametrize("do", ["reject", "cancel"])
def test_a_no_is_spelled_out_since_the_status_is_not_read(do):
    _, ours, theirs = baseline("approval", {"do": do})
    assert payloads([ours]) == [payloads([theirs])[0] | {"approved": False}]


@needs_baselines
def test_an_input_request():
    _, ours, theirs = baseline("input", {"answer": {"response": "johndoe42"}})
    assert ours["resume"] == theirs["resume"]


@needs_baselines
def test_the_older_convention_is_shown_as_the_real_tool():
    result, ours, theirs = baseline("request_approval", {"tool": "ApproveExpenseReport"} | APPROVE)
    assert results_in(ours) == results_in(theirs)
    assert result.passed


@needs_baselines
def test_a_call_that_rides_with_a_client_tool_is_decided_first():
    keys = {"client_tools": LOCATION, "dialect": "dotnet"}  # the baselines have no `rawEvent`
    result, ours, _ = baseline("mixed", **keys)
    assert (kinds(result), results_in(ours)) == (["unanswered"], {})
    assert fails_with(result, "unanswered", "nobody answered get_weather")
    result, ours, _ = baseline("mixed", APPROVE, **keys)
    assert (result.status, list(results_in(ours))) == ("passed", ["call_Id_1"])
    _, ours, _ = baseline("mixed", REJECT, **keys)
    assert "rejected" in results_in(ours)["call_Id_2"]


def test_the_tutorials_form_sends_the_request_as_text_and_changes_the_call_id():
    request = {
        "approval_id": "req-7",
        "function_name": "drop",
        "function_arguments": {"table": "a"},
    }
    asks = calls("request_approval", {"request": json.dumps(request)}, "req-7")
    resumed = calls("drop", {"table": "a"}, "real") + returns("dropped", "real") + says("OK")
    keys = {"policy": [{"tool": "drop"} | APPROVE], "turns": [{"say": "go"}, {"say": "hello"}]}
    result, [_, second, third] = against(asks, resumed, says("Hello"), **keys)
    assert results_in(third) == {"real": "dropped"}
    assert json.loads(results_in(second)["req-7"]) == {"approval_id": "req-7", "approved": True}
    assert result.passed


def with_start(events, **fields):
    return [e | fields if e["type"] == "TOOL_CALL_START" else e for e in events]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"parentMessageId": ""},
        {"rawEvent": "toolApprovalRequest"},
        {"rawEvent": {"contents": ["text", {"$type": "toolApprovalRequest", "toolCall": []}]}},
    ],
)
def test_no_ui_result_is_sent_past_a_hanging_call_on_an_unknown_server(fields):
    mixed = with_start(calls("get_user_location", {}) + calls("drop", {}, "c2"), **fields)
    result, requests = against(mixed, client_tools=LOCATION)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert "dialect: dotnet" in result.problems[0].message


def test_an_approval_without_a_schema_is_echoed_all_the_same():
    interrupt = {"id": "ficc_call-1", "reason": "tool_call", "toolCallId": "call-1"}
    result, requests = against(DELETE + pauses(interrupt), DONE, policy=[APPROVE])
    assert (causes(result), payloads(requests)[0]["toolCall"]["callId"]) == ("", "call-1")


def test_a_hanging_call_with_no_raw_event_is_not_guessed_to_be_gated():
    result, requests = against(DELETE, dialect="dotnet", client_tools=LOCATION, auto="approve")
    assert fails_with(result, "unanswered", "only in its `rawEvent`"), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("asks", "status", "is_explained"),
    [
        (DELETE + pauses(approval(id="ficc_call-1")), 500, True),
        (DELETE + pauses(approval(id="ficc_call-1")), 503, False),
        (ASKS, 500, False),
    ],
)
def test_only_this_servers_500_is_explained(asks, status, is_explained):
    with Wire(run(asks), lambda request: request.reply(b"", status)) as wire:
        result = play(wire.url, policy=[APPROVE])
    assert (kinds(result), ".NET" in causes(result)) == (["transport"], is_explained)
