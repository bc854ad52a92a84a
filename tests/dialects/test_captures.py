"""Each dialect against what its real server sent. `make interop` runs the servers themselves."""

import json
from pathlib import Path

import pytest

from tests.support.library import APPROVE, REJECT, against, kinds, payloads, results_in
from tests.support.wire import frames

CANCEL, EDIT = {"do": "cancel"}, APPROVE | {"edit": {"path": "edited.txt"}}
SPLIT = [{"args": {"path": "a.txt"}} | APPROVE, REJECT | {"reason": "keep"}]
TRUE_OR_FALSE = {"approve": True, "reject": False}


def captured(name, *rules, change=lambda text: text, **keys):
    text = change((Path(__file__).parent / "captures" / f"{name}.json").read_text())
    runs = map(frames, json.loads(text)["runs"])
    return against(*runs, policy=list(rules), plugins=["dojo"], **keys)


def calls_in(request):
    return [
        [c["function"]["name"] for c in m["toolCalls"]]
        for m in request["messages"]
        if "toolCalls" in m
    ]


@pytest.mark.parametrize(
    ("name", "rules", "keys", "sent"),
    [
        ("pydantic_ai", SPLIT, {}, [{"approved": True}, {"approved": False, "reason": "keep"}]),
        ("strands", [REJECT | {"reason": "keep"}], {}, [{"approved": False}]),
        ("strands_ask", [{"message": "Which colour?", "answer": "green"}], {}, ["green"]),
        ("strands_intervention", [{"tool": "delete_file"} | REJECT], {}, [False]),
        ("agent_framework", [REJECT | {"reason": "keep"}], {}, [{"approved": False}] * 2),
        ("ag2_mixed", [APPROVE], {}, [True]),
        ("adk_outcome", SPLIT, {}, [{"confirmed": True}, {"confirmed": False}]),
        (
            "langgraph_both",
            [{"message": "Delete report.txt?"} | REJECT],
            {"dialect": TRUE_OR_FALSE},
            [False],
        ),
        ("langgraph_both", [{"value": {"path": "report.txt"}, "answer": "go"}], {}, ["go"]),
        (
            "langchain",
            SPLIT,
            {},
            [{"decisions": [{"type": "approve"}, {"type": "reject", "message": "keep"}]}],
        ),
        (
            "langchain_per_call",
            [EDIT],
            {},
            [
                {
                    "type": "edit",
                    "edited_action": {"name": "delete_file", "args": {"path": "edited.txt"}},
                }
            ],
        ),
    ],
)
def test_the_answer_is_spelled_for_its_server(name, rules, keys, sent):
    result, requests = captured(name, *rules, **keys)
    assert result.passed, result.explanation
    assert payloads(requests) == sent


@pytest.mark.parametrize(
    ("name", "rules", "keys", "cause"),
    [
        ("strands", [EDIT], {}, "runs the original"),
        ("adk", [EDIT], {}, "runs the original"),
        ("agno", [EDIT], {"dialect": "agno"}, "runs the original"),
        ("ag2_mixed", [EDIT], {}, "offers no edits"),
        ("strands_intervention", [APPROVE], {}, "as a denial"),
        ("strands_ask", [CANCEL], {}, "truthy"),
        ("agent_framework", SPLIT, {}, "different answers"),
        ("agent_framework_mixed", [REJECT], {}, "Cancel the call instead"),
        ("langchain", [CANCEL], {}, "stuck"),
        ("langgraph", [CANCEL], {"dialect": TRUE_OR_FALSE}, "truthy"),
        ("langgraph", [REJECT], {}, "dialect: {approve: true, reject: false}"),
        (
            "langgraph",
            [{"tool": "delete_file"} | REJECT, APPROVE],
            {"dialect": TRUE_OR_FALSE},
            "names no call",
        ),
        (
            "langchain",
            [EDIT],
            {"change": lambda text: text.replace('"edit", ', "")},
            "allows only approve, reject",
        ),
    ],
)
def test_what_the_server_would_get_wrong_is_refused_before_sending(name, rules, keys, cause):
    result, requests = captured(name, *rules, **keys)
    assert (kinds(result), len(requests)) == (["policy"], 1)
    assert cause in result.problems[0].message


def test_a_reason_that_cannot_be_carried_is_kept_with_a_warning():
    result, _ = captured("strands", REJECT | {"reason": "keep"})
    assert result.turns[0].approvals[0].reason == "keep"
    assert "reason for rejecting delete_file was not sent" in result.warnings[0]


def test_agent_frameworks_synthetic_calls_are_no_pause_and_leave_the_history():
    result, [_, second] = captured("agent_framework", APPROVE)
    assert [decision.tool for decision in result.turns[0].approvals] == ["delete_file"] * 2
    assert calls_in(second) == [["delete_file"] * 2]


def test_parallel_langgraph_interrupts_take_one_map_and_their_calls_are_not_doubled():
    rules = [{"value": {"path": "a.txt"}} | APPROVE, REJECT]
    result, [_, second] = captured("langgraph", *rules, dialect=TRUE_OR_FALSE)
    [entry] = second["resume"]
    assert list(entry["payload"].values()) == [True, False]
    assert entry["interruptId"] in entry["payload"]
    assert result.passed


def test_langgraph_without_an_interrupt_id_is_answered_by_command():
    def stripped(text):
        return text.replace('"rawEvent"', '"metadata"')

    _, requests = captured("langgraph_mixed", {"answer": "false"}, change=stripped)
    assert requests[1]["forwardedProps"] == {"command": {"resume": '"false"'}}


@pytest.mark.parametrize(
    ("name", "keys"), [("ag2_mixed", {}), ("langgraph_mixed", {"dialect": TRUE_OR_FALSE})]
)
def test_a_ui_result_follows_in_a_run_of_its_own_where_it_must(name, keys):
    result, [_, second, third] = captured(name, APPROVE, **keys)
    assert ("resume" in second, results_in(second)) == (True, {})
    assert "Background changed successfully." in results_in(third).values()
    assert result.passed


def test_adk_shows_the_real_tool_and_gets_its_answers_side_by_side():
    result, [_, second] = captured("adk", *SPLIT)
    assert [(d.tool, d.args) for d in result.turns[0].approvals] == [
        ("delete_file", {"path": p}) for p in ("a.txt", "b.txt")
    ]
    assert [m["content"] for m in second["messages"][-2:]] == [
        '{"confirmed":true}',
        '{"confirmed":false}',
    ]
    assert calls_in(second)[-1] == ["adk_request_confirmation"] * 2


def test_adks_placeholder_is_no_result():
    def without_real_results(text):
        return "\n".join(
            line for line in text.split("\n") if "Deleted" not in line or "RESULT" not in line
        )

    assert captured("adk_mixed", APPROVE)[0].passed
    assert kinds(captured("adk_mixed", APPROVE, change=without_real_results)[0]) == ["unanswered"]


def test_agno_must_be_declared():
    result, requests = captured("agno", *SPLIT)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    result, [_, second] = captured("agno", *SPLIT, dialect="agno")
    assert list(results_in(second).values()) == [
        '{"accepted":true}',
        '{"accepted":false,"note":"keep"}',
    ]
    assert result.passed


def test_agno_takes_input_as_values():
    _, [_, second] = captured("agno_ask", {"answer": {"colour": "green"}}, dialect="agno")
    assert list(results_in(second).values()) == ['{"values":{"colour":"green"}}']


def test_llama_index_results_come_from_snapshots_and_text_is_not_doubled():
    expect = {
        "calls": [{"tool": "delete_file", "result": "Deleted report.txt"}],
        "text": "Result: Deleted report.txt | ok",
    }
    assert captured("llama_index", turn={"expect": expect})[0].passed
