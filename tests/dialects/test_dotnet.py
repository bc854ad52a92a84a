"""The .NET server cannot be run here. These play the .NET AG-UI SDK's own test baselines (MIT)."""

import json

import pytest

from signoff.testing import calls, returns, says
from tests.support import PUBLIC_DATA
from tests.support.library import APPROVE, REJECT, against, fails_with, kinds, payloads, results_in
from tests.support.wire import frames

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
    result, ours, _ = baseline("mixed", client_tools=LOCATION)
    assert (kinds(result), results_in(ours)) == (["unanswered"], {})
    assert fails_with(result, "unanswered", "nobody answered get_weather")
    result, ours, _ = baseline("mixed", APPROVE, client_tools=LOCATION)
    assert (result.status, list(results_in(ours))) == ("passed", ["call_Id_1"])
    _, ours, _ = baseline("mixed", REJECT, client_tools=LOCATION)
    assert "rejected" in results_in(ours)["call_Id_2"]


def test_the_tutorials_form_sends_the_request_as_text_and_changes_the_call_id():
    request = {
        "approval_id": "req-7",
        "function_name": "drop",
        "function_arguments": {"table": "a"},
    }
    asks = calls("request_approval", {"request": json.dumps(request)}, "req-7")
    resumed = calls("drop", {"table": "a"}, "real") + returns("dropped", "real") + says("OK")
    result, [_, second] = against(asks, resumed, policy=[{"tool": "drop"} | APPROVE])
    assert json.loads(results_in(second)["req-7"]) == {"approval_id": "req-7", "approved": True}
    assert result.passed


def test_no_ui_result_is_sent_past_a_hanging_call_on_an_unknown_server():
    mixed = calls("get_user_location", {}) + calls("drop", {}, "c2")
    result, requests = against(mixed, client_tools=LOCATION)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert "dialect: dotnet" in result.problems[0].message
