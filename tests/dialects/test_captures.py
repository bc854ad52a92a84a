"""How each dialect reads what its real server sent. test_requests.py has what is sent back."""

import pytest

from tests.support.captures import captured
from tests.support.library import APPROVE, REJECT, fails_with, kinds, payloads

EDIT = APPROVE | {"edit": {"path": "edited.txt"}}
SPLIT = [{"args": {"path": "a.txt"}} | APPROVE, REJECT | {"reason": "keep"}]
TRUE_OR_FALSE = {"approve": True, "reject": False}


@pytest.mark.parametrize(
    ("name", "rule", "keys", "sent"),
    [
        ("strands_ask", {"message": "Which colour?", "answer": "green"}, {}, "green"),
        ("strands_intervention", {"tool": "delete_file"} | REJECT, {}, False),
        (
            "langgraph_both",
            {"message": "Delete report.txt?"} | APPROVE,
            {"dialect": TRUE_OR_FALSE},
            True,
        ),
        ("langgraph_both", {"value": {"path": "report.txt"}, "answer": "go"}, {}, "go"),
    ],
)
def test_a_rule_can_match_what_the_framework_says_of_its_pause(name, rule, keys, sent):
    result, requests = captured(name, rule, **keys)
    assert result.passed, result.explanation
    assert payloads(requests) == [sent]


@pytest.mark.parametrize(
    ("name", "rules", "keys", "cause"),
    [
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


def test_agent_frameworks_synthetic_calls_are_no_pause():
    result, _ = captured("agent_framework", APPROVE)
    assert [decision.tool for decision in result.turns[0].approvals] == ["delete_file"] * 2


def test_parallel_langgraph_interrupts_take_one_map_and_their_calls_are_not_doubled():
    rules = [{"value": {"path": "a.txt"}} | APPROVE, REJECT]
    result, [_, second] = captured("langgraph", *rules, dialect=TRUE_OR_FALSE)
    [entry] = second["resume"]
    assert list(entry["payload"].values()) == [True, False]
    assert entry["interruptId"] in entry["payload"]
    assert result.passed


def test_adk_shows_the_real_tool():
    result, _ = captured("adk", *SPLIT)
    assert [(d.tool, d.args) for d in result.turns[0].approvals] == [
        ("delete_file", {"path": p}) for p in ("a.txt", "b.txt")
    ]


def test_adks_placeholder_is_no_result():
    def without_real_results(text):
        return "\n".join(
            line for line in text.split("\n") if "Deleted" not in line or "RESULT" not in line
        )

    assert captured("adk_mixed", APPROVE)[0].passed
    result, _ = captured("adk_mixed", APPROVE, change=without_real_results)
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", "was allowed, but the turn ended without its result")


def test_agno_must_be_declared():
    result, requests = captured("agno", *SPLIT)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert "declare `dialect: agno`" in result.problems[0].message


def test_llama_index_results_come_from_snapshots_and_text_is_not_doubled():
    expect = {
        "calls": [{"tool": "delete_file", "result": "Deleted report.txt"}],
        "text": "Result: Deleted report.txt | ok",
    }
    assert captured("llama_index", turn={"expect": expect})[0].passed
