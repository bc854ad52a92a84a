"""Runs that few servers send, and plugins that misbehave."""

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    call_message,
    causes,
    fails_with,
    payloads,
    results_in,
    snapshot,
    with_effects,
)
from tests.support.wire import run

OK = says("OK")
BOOLEANS = {"approve": True, "reject": False}
WHERE = [{"name": "where", "result": "Paris"}]
QUESTION = {"id": "q", "reason": "input_required", "message": "Which?"}


def dialect(project, body):
    source = (
        "import signoff\n"
        "class Odd(signoff.Dialect):\n"
        "    name = 'odd'\n"
        "    def pauses(self, run):\n"
        "        yes_no = signoff.Spelling(True, False)\n"
        "        for first in run.interrupts[:1]:\n"
        "            yield signoff.Pause(first['id'], self, run.call_of(first), spelling=yes_no)\n"
        f"    {body}\n"
        "def signoff_dialects():\n"
        "    return [Odd()]\n"
    )
    return {"plugins": [str(project.write("odd.py", source))], "auto": "approve"}


@pytest.mark.parametrize(
    ("body", "interrupts", "kind", "cause"),
    [
        ("pass", [approval(), QUESTION], "unanswered", "no block answers the interrupt q"),
        ("def deliver(self, c): pass", [approval()], "plugin", "left the interrupts open"),
        ("def is_synthetic(self, c): 1 / 0", [approval()], "plugin", "the dialect odd raised"),
    ],
)
def test_a_dialect_that_fails_sends_nothing(project, body, interrupts, kind, cause):
    result, requests = against(DELETE + pauses(*interrupts), **dialect(project, body))
    assert fails_with(result, kind, cause), causes(result)
    assert len(requests) == 1


@pytest.mark.parametrize("part", ["add_message('yes')", "forwarded_props.update(go=True)"])
def test_a_dialect_may_answer_an_interrupt_without_resume(project, part):
    result, _ = against(ASKS, DONE, **dialect(project, f"def deliver(self, c): c.{part}"))
    assert causes(result) == ""


def test_a_handler_cannot_put_another_pause_in_its_place(project):
    plugin = project.write("swap.py", """
        import dataclasses, signoff
        def swap(pause: signoff.Pause, context):
            return signoff.Approval(dataclasses.replace(pause, call=None), context)
        def signoff_handlers():
            return [swap]
    """)  # fmt: skip
    result, _ = against(ASKS, plugins=[str(plugin)], auto="approve")
    assert fails_with(result, "unanswered", "but not swallow it")


def test_a_call_that_is_corrected_before_any_pause_is_one_call():
    corrected = run(DELETE) + run(calls("delete_file", {"path": "b"}) + DONE)
    result, _ = against(
        corrected, turn={"expect": {"no_calls": [{"args": {"path": "report.txt"}}]}}
    )
    assert causes(result) == ""


def test_a_snapshot_that_lists_only_the_second_call_of_an_id_changes_neither():
    both = calls("t", {"n": 1}) + returns("one") + calls("t", {"n": 2}) + returns("two")
    turn = {"expect": {"no_calls": [{"args": {"n": 2}, "result": "one"}]}}
    assert causes(against(both + snapshot(call_message("t", {"n": 2})), turn=turn)[0]) == ""


def test_a_call_known_only_from_its_pause_is_not_taken_for_another():
    request = {"request": {"function_name": "drop", "function_arguments": {"table": "a"}}}
    other = calls("drop", {"table": "b"}, "real") + returns("dropped", "real")
    result, _ = against(calls("request_approval", request), other, auto="approve")
    assert fails_with(result, "unanswered", "drop (call-1) was allowed, but the turn ended")


def test_a_refused_call_that_is_streamed_again_with_more_has_not_run():
    again = calls("delete_file", {"path": "report.txt", "force": True}) + returns("Denied")
    result, _ = against(ASKS, again, policy=[{"args": {"force": True}, "do": "fail"}, REJECT])
    assert causes(result) == ""


def test_a_no_to_a_later_question_excuses_an_approved_call_from_its_result():
    rules = [{"message": "Which?", "do": "cancel"}, APPROVE]
    assert causes(against(ASKS, pauses(QUESTION), OK, policy=rules)[0]) == ""
    result = with_effects(ASKS, pauses(QUESTION), (DONE, ["report.txt"]), policy=rules)
    assert fails_with(result, "policy", "which may be about delete_file, was cancelled")


def test_an_answer_to_a_pause_that_names_no_call_is_not_a_ui_actions_answer():
    first = calls("where", {}) + bare_pause("Colour?")
    _, requests = against(first, OK, client_tools=WHERE, policy=[{"answer": "red"}])
    assert (payloads(requests), results_in(requests[-1])) == (["red"], {"call-1": "Paris"})


def test_a_question_about_a_server_call_takes_its_place_and_holds_it():
    question = DELETE + pauses(QUESTION | {"toolCallId": "call-1"})
    rules = [{"message": "Which?", "answer": "a"}, {"tool": "delete_file"} | REJECT]
    result, _ = against(question, DONE, policy=rules)
    assert causes(result) == ""
    assert [entry.kind for entry in result.turns[0].transcript] == ["input", "text"]


def test_a_gated_ui_action_with_invalid_arguments_needs_no_decision():
    tools = [{"name": "where", "confirm": True}]
    result, requests = against(calls("where", "{oops"), OK, client_tools=tools)
    assert fails_with(result, "agent", "the call to where is invalid")
    assert len(requests) == 2


def test_only_a_failed_action_carries_an_error_and_activities_are_not_sent_back():
    activity = {"type": "ACTIVITY_SNAPSHOT", "messageId": "a", "activityType": "t", "content": {}}
    _, [_, second] = against([activity, *calls("where", {})], OK, client_tools=WHERE)
    assert [message["role"] for message in second["messages"]] == ["user", "assistant", "tool"]
    assert "error" not in second["messages"][-1]


def test_a_program_may_get_an_empty_reply():
    with ScriptedAgent([]) as agent:
        assert converse(agent.url, "go").blocks == []


def test_an_ordinary_event_is_no_pause_under_a_declared_dialect():
    event = [{"type": "CUSTOM", "name": "progress", "value": 1}]
    assert causes(against(event, dialect="standard")[0]) == ""


def test_only_blocks_that_need_a_decision_are_counted():
    batch = calls("where", {}, "ui") + ASKS
    with ScriptedAgent(batch, DONE) as agent:
        turn = converse(agent.url, "go", client_tools=WHERE, policy=[APPROVE])
    assert [b.position for b in turn.blocks if isinstance(b, signoff.Approval)] == [(1, 1)]


@pytest.mark.parametrize(
    ("first", "keys", "entries"),
    [
        (ASKS, {"auto": "approve", "turn": {"expect": {"effects": [{}]}}}, [{"path": "other"}]),
        (
            DELETE + bare_pause("Go?"),
            {"policy": [APPROVE | {"answer": {"path": "b"}}]},
            [{"path": "b"}],
        ),
        (DELETE + bare_pause("Go?"), {"policy": [{"answer": "yes"}]}, [{"path": "other"}]),
    ],
)
def test_other_values_in_an_entry_pass_where_they_are_stated_or_answered(first, keys, entries):
    assert causes(with_effects(first, (DONE, entries), dialect=BOOLEANS, **keys)) == ""


def test_a_ui_action_may_leave_any_number_of_entries():
    tools = [{"name": "delete_file", "confirm": True}]
    result = with_effects(DELETE, (OK, ["report.txt"] * 2), client_tools=tools, auto="approve")
    assert causes(result) == ""
