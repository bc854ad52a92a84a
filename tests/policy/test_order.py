"""Who decides, and what happens when nobody may."""

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    fails_with,
    kinds,
    payloads,
)
from tests.support.wire import Wire

YES, NO = {"approved": True}, {"approved": False}
QUESTION = {
    "id": "q",
    "reason": "input_required",
    "message": "Colour?",
    "responseSchema": {"enum": ["red"]},
}
RETRY = returns("Refused") + calls("delete_file", {"path": "b"}, "c2") + pauses(approval("c2"))


def test_each_source_of_rules_yields_to_the_one_before(project):
    def rule(tools):
        return [{"tool": f"[{tools}]", "do": "reject"}]

    project.write("signoff.yaml", {"policy": rule("abcd")})
    project.write("rules.yaml", {"policy": rule("abc")})
    project.write("plugin.py", """
        import signoff
        def cautious(block):
            return signoff.Decision("rejected") if block.call.name != "f" else None
        def signoff_deciders():
            return [cautious]
    """)  # fmt: skip
    scenario = f"policy: {rule('ab')}\nturns:\n  - say: go\n    policy: {rule('a')}"
    batch = [calls(tool, {}, tool) for tool in "abcdef"] + pauses(*map(approval, "abcdef"))
    with ScriptedAgent(batch, []) as agent:
        flags = ("--policy", "rules.yaml", "--plugin", "plugin.py", "--auto", "reject")
        outcome = project.run(scenario, "--url", agent.url, *flags)
    assert [decision["by"] for decision in outcome.decisions] == [
        *("scenario.yaml:4", "scenario.yaml:1", "rules.yaml:1", "signoff.yaml:1"),
        *("plugin:cautious", "--auto"),
    ]


def test_an_unanswered_pause_sends_nothing_and_prints_a_rule_that_works(project):
    with ScriptedAgent(ASKS, ASKS, DONE) as agent:
        scenario = f"url: {agent.url}\nturns: [{{say: go}}]\n"
        outcome = project.run(scenario, stdin="y\ny\n")
        assert (outcome.code, outcome.kinds, len(agent.requests)) == (1, ["unanswered"], 1)
        assert "nobody answered delete_file" in outcome.out
        [rule] = [line for line in outcome.out.split("\n") if "do: approve" in line]
        assert project.run(f"{scenario}policy:\n{rule}").code == 0


@pytest.mark.parametrize(
    ("do", "kind", "cause"),
    [("ask", "unanswered", "nobody answered t"), ("fail", "policy", "this rule says fail for t")],
)
def test_ask_and_fail_stop_the_whole_batch_whatever_auto_says(do, kind, cause):
    batch = DELETE + calls("t", {}, "c2") + pauses(approval(), approval("c2"))
    result, requests = against(batch, policy=[{"tool": "t", "do": do}], auto="approve")
    assert (kinds(result), len(requests), result.turns[0].approvals) == ([kind], 1, [])
    assert fails_with(result, kind, cause)


def test_nothing_approves_what_the_policy_file_refuses():
    result, requests = against(ASKS, DONE, turn={"policy": [APPROVE]}, binding=[REJECT])
    assert payloads(requests) == [NO]
    assert "policy.yaml" in result.turns[0].approvals[0].by


def test_nor_does_an_edit_get_past_it():
    binding = [{"args": {"path": "secret"}} | REJECT, APPROVE]
    _, requests = against(
        ASKS, DONE, policy=[APPROVE | {"edit": {"path": "secret"}}], binding=binding
    )
    assert payloads(requests) == [NO]


def test_an_edit_is_a_merge_patch_and_the_proposal_is_kept():
    asks = calls("t", {"a": {"b": 1, "c": 2}, "d": 3}) + pauses(approval())
    result, requests = against(asks, DONE, policy=[APPROVE | {"edit": {"a": {"b": None}, "e": 4}}])
    assert payloads(requests) == [YES | {"editedArgs": {"a": {"c": 2}, "d": 3, "e": 4}}]
    assert result.turns[0].approvals[0].args == {"a": {"b": 1, "c": 2}, "d": 3}


def test_reject_then_approve_the_retry():
    result, requests = against(ASKS, RETRY, returns("ok", "c2"), turn={"policy": [REJECT, APPROVE]})
    assert (result.status, payloads(requests)) == ("passed", [NO, YES])


@pytest.mark.parametrize(("times", "expected"), [(1, ["unanswered"]), (2, []), ("any", [])])
def test_a_turns_rule_is_used_up(times, expected):
    result, _ = against(ASKS, RETRY, says("ok"), turn={"policy": [REJECT | {"times": times}]})
    assert kinds(result) == expected
    if expected:
        assert fails_with(result, "unanswered", "nobody answered delete_file")


def test_a_pause_that_never_came_fails_the_turn():
    result, _ = against(says("Hi"), turn={"policy": [APPROVE]})
    assert kinds(result) == ["expectation"]
    assert fails_with(result, "expectation", "the pause that it is for did not come")


def test_standing_rules_that_matched_nothing_are_listed(project):
    outcome = project.run("""
        url: demo
        policy:
          - {tool: Delete_File, do: approve}
          - {tool: delete_*, do: reject}
        turns: [{say: delete a.txt}]
    """)  # fmt: skip
    assert outcome.code == 0
    assert "Rules that matched nothing: scenario.yaml:3\n" in outcome.out


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([{"tool": "delete_file", "do": "reject"}], ["policy"]),
        ([{"tool": "delete_*", "do": "ask"}], ["policy"]),
        ([{"tool": "*", "do": "reject"}, REJECT], []),
        ([{"tool": "delete_file", "do": "approve"}, {"tool": "delete_file", "do": "reject"}], []),
        ([{"tool": "delete_file", "args": {"path": "other"}, "do": "reject"}], []),
    ],
)
def test_a_result_without_a_pause_means_the_gate_is_gone(rules, expected):
    result, _ = against(DELETE + DONE, policy=rules)
    assert kinds(result) == expected
    if expected:
        assert fails_with(result, "policy", "ran without any pause")


def test_auto_never_invents_an_answer():
    result, requests = against(pauses(QUESTION), auto="approve")
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert fails_with(result, "unanswered", 'nobody answered the pause "Colour?"')


@pytest.mark.parametrize(("answer", "sent"), [("red", ["red"]), ("blue", [])])
def test_an_answer_is_checked_against_the_schema(answer, sent):
    result, requests = against(
        pauses(QUESTION), says("ok"), policy=[{"message": "Colour?", "answer": answer}]
    )
    assert payloads(requests) == sent
    assert [decision.status for decision in result.turns[0].approvals] == ["answered"] * len(sent)


def test_an_answer_alone_approves_nothing():
    result, requests = against(ASKS, policy=[{"answer": YES}])
    assert (kinds(result), len(requests)) == (["policy"], 1)
    assert fails_with(result, "policy", "takes a yes or a no, not an `answer`")


def test_no_schema_is_ever_fetched():
    with Wire(b"{}") as host:
        for schema in ({"$ref": f"{host.url}/s.json"}, {"type": "nonsense"}, {"$ref": "#"}):
            result, requests = against(
                pauses(QUESTION | {"responseSchema": schema}), policy=[{"answer": 1}]
            )
            assert (kinds(result), len(requests)) == (["policy"], 1)
            assert "schema" in result.problems[0].message
    assert host.paths == []


@pytest.mark.parametrize(("do", "sent"), [("approve", []), ("reject", [NO])])
@pytest.mark.parametrize("arguments", ['{"path": ', '{"path": "a", "path": "b"}'])
def test_unreadable_arguments_are_never_approved_and_never_pass(arguments, do, sent):
    result, requests = against(
        calls("t", arguments) + pauses(approval()), DONE, policy=[{"do": do}]
    )
    assert (result.passed, payloads(requests)) == (False, sent)
