"""TanStack AI, from what its real server sent."""

import json

import pytest

from tests.support.captures import CAPTURES, captured
from tests.support.library import APPROVE, REJECT, against, fails_with, payloads, results_in
from tests.support.wire import Wire, frames

EDITED = {"path": "edited.txt"}
TICKET = {"ticket": "T-1"}
BACKGROUND = "Background changed successfully."


def runs_of(name):
    return json.loads((CAPTURES / f"{name}.json").read_text())["runs"]


@pytest.mark.parametrize(
    ("name", "rule", "payload"),
    [
        ("tanstack", APPROVE, {"approved": True}),
        ("tanstack", REJECT | {"reason": "keep"}, {"approved": False}),
        ("tanstack", {"do": "cancel"}, None),
        ("tanstack", APPROVE | {"edit": EDITED}, {"approved": True, "editedArgs": EDITED}),
        ("tanstack_details", APPROVE | {"answer": TICKET}, {"approved": True, "payload": TICKET}),
        ("tanstack_details", REJECT, {"approved": False}),
        (
            "tanstack_ask",
            {"value": {"choices": ["green", "red"]}, "answer": {"colour": "red"}},
            {"colour": "red"},
        ),
    ],
)
def test_an_answer_names_the_paused_run(name, rule, payload):
    result, requests = captured(name, rule)
    assert result.passed, result.explanation
    assert payloads(requests) == [payload]
    assert requests[1]["parentRunId"] == runs_of(name)[0][-1]["runId"]


@pytest.mark.parametrize(
    ("rule", "change", "cause"),
    [
        (APPROVE, str, "Give them as the `answer`"),
        (APPROVE | {"answer": {"tick": 1}}, str, "'ticket' is a required property"),
        (
            REJECT,
            lambda text: text.replace('{"const": false}', '{"const": false}, "payload": {}'),
            "Cancel it instead",
        ),
    ],
)
def test_an_answer_without_the_details_that_the_tool_wants_is_not_sent(rule, change, cause):
    result, requests = captured("tanstack_details", rule, change=change)
    assert fails_with(result, "policy", cause), result.explanation
    assert len(requests) == 1


def test_the_answer_to_a_middlewares_interrupt_carries_the_question_back():
    _, [_, second] = captured("tanstack_ask", {"answer": {"colour": "green"}})
    question = second["resume"][0]["metadata"]["tanstack:interruptContinuation"]
    assert (question["definitionId"], question["message"]) == ("colour", "Which colour?")
    assert question["payload"] == {"choices": ["green", "red"]}


def test_a_client_tools_interrupt_is_no_question():
    result, [_, second] = captured("tanstack_client_tool")
    assert (result.passed, result.warnings) == (True, []), result.explanation
    assert (list(results_in(second).values()), "resume" in second) == ([BACKGROUND], False)


def test_a_client_tool_that_is_not_declared_is_named():
    result, requests = against(*map(frames, runs_of("tanstack_client_tool")))
    assert fails_with(result, "unanswered", "waits for the client tool change_background")
    assert len(requests) == 1


def test_a_resume_answers_the_client_tools_interrupt_too():
    result, requests = captured("tanstack_mixed", APPROVE)
    assert result.passed, result.explanation
    asked = runs_of("tanstack_mixed")[0][-1]["outcome"]["interrupts"]
    assert [e["interruptId"] for e in requests[1]["resume"]] == [each["id"] for each in asked]
    assert payloads(requests) == [{"approved": True}, BACKGROUND]


def test_a_run_goes_on_after_the_step_that_called_a_tool():
    result, _ = captured("tanstack_weather", turn={"expect": {"text": "Result: Sunny in Paris"}})
    assert (result.passed, result.warnings) == (True, []), result.explanation


def test_a_run_that_goes_on_must_end_again():
    [events] = runs_of("tanstack_weather")
    result, _ = against(frames(events[:-1]))
    assert fails_with(result, "transport", "the stream was cut")


@pytest.mark.parametrize(("name", "rule"), [("tanstack", "RUN-1"), ("tanstack_weather", "RUN-2")])
def test_another_server_is_held_to_the_run_order(name, rule):
    result, _ = captured(name, APPROVE, change=lambda text: text.replace('"tanstack', '"acme'))
    assert fails_with(result, "protocol", f"[{rule}]"), result.explanation


def test_a_thread_that_another_dialect_has_is_held_to_the_run_order():
    result, _ = against(
        frames(runs_of("mastra")[0]), frames(runs_of("tanstack")[1]), policy=[APPROVE]
    )
    assert fails_with(result, "protocol", "[RUN-1]"), result.explanation


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace('"finishReason": "tool_calls"', '"finishReason": "stop"'),
        lambda text: text.replace(
            '"RUN_FINISHED"', '"RUN_FINISHED", "outcome": {"type": "success"}'
        ),
        lambda text: "\n".join(line for line in text.split("\n") if "TOOL_CALL_RESULT" not in line),
    ],
    ids=["after the last step", "after an outcome", "text"],
)
def test_nothing_else_may_follow_the_end_of_a_run(change):
    result, _ = captured("tanstack_weather", change=change)
    assert fails_with(result, "protocol", "[RUN-2]"), result.explanation


@pytest.mark.parametrize("name", ["tanstack_mixed", "tanstack_weather", "mastra_mixed"])
def test_a_recording_is_detected_as_the_server_was(project, name):
    with Wire(*map(frames, runs_of(name))) as wire:
        turns = [{"say": "go", "expect": {"text": {"contains": "Result"}}}]
        scenario = {"url": wire.url, "plugins": ["dojo"], "policy": [APPROVE], "turns": turns}
        assert project.run(scenario, "--record", "tapes").code == 0
    replayed = project.run(scenario, "--replay", "tapes")
    assert replayed.code == 0, replayed.output
