"""Operators that plugins add to rules and expectations."""

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.library import APPROVE, DONE, REJECT, causes, fails_with, payloads, play

PLUGIN = """
from pydantic import TypeAdapter
import signoff
def check(operand):
    if not isinstance(operand, int):
        raise ValueError("`sized` takes a number")
def signoff_matchers():
    return {
        "starts": lambda operand, value: value.startswith(operand),
        "forgetful": lambda operand, value: None,
        "greedy": lambda operand, value: bool(value.clear() or True),
        "sized": signoff.Operator(lambda operand, value: len(value) == operand, check=check),
        "typed": lambda operand, value: TypeAdapter(int).validate_python(value) > operand,
        "each": signoff.Operator(
            lambda operand, value: operand in value,
            to_approve=lambda operand, value: set(value) == {operand},
        ),
    }
"""


@pytest.fixture
def plugins(project):
    return [str(project.write("p.py", PLUGIN))]


def decide(plugins, value, policy=(), **keys):
    with ScriptedAgent(calls("run", {"q": value}) + pauses(approval()), DONE) as agent:
        result = play(agent.url, plugins=plugins, policy=list(policy), **keys)
    return [each["approved"] for each in payloads(agent.requests)], result


@pytest.mark.parametrize(
    ("matcher", "value", "is_match"),
    [
        ({"starts": "select"}, "select 1", True),
        ({"starts": "select"}, "drop t", False),
        ({"not": {"starts": "drop"}}, "select 1", True),
        ({"starts": "s", "contains": "x"}, "select 1", False),
        ({"sized": 2}, {"a": 1, "b": 2}, True),
        ({"sized": 2}, {"sized": 2}, True),
        ({"sized": 2}, {"sized": 1, "b": 2}, False),
        ({"each": "a"}, ["a", "a"], True),
        ({"each": "a"}, ["a", "b"], False),
    ],
)
def test_a_rule_that_approves(plugins, matcher, value, is_match):
    sent, _ = decide(plugins, value, [APPROVE | {"args": {"q": matcher}}, REJECT])
    assert sent == [is_match]


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        ({"starts": "drop"}, "`starts` raised AttributeError"),
        ({"forgetful": 1}, "`forgetful` must return True or False"),
    ],
)
def test_one_that_gives_no_verdict_cannot_be_evaluated(plugins, matcher, cause):
    sent, result = decide(plugins, 7, [REJECT | {"args": {"q": matcher}}, APPROVE])
    assert (sent, fails_with(result, "policy", cause)) == ([], True), causes(result)


def test_the_policy_file_binds_with_it_and_fails_closed_without_it(plugins):
    binding = [REJECT | {"args": {"q": {"each": "drop"}}}]
    assert decide(plugins, ["select", "drop"], [APPROVE], binding=binding)[0] == [False]
    assert decide([], ["select", "drop"], [APPROVE], binding=binding)[0] == []


def test_expectations_and_captures(plugins):
    first = {"text": {"capture": "said", "starts": "a."}, "state": {"rows": {"greedy": 1}}}
    second = {"text": {"starts": "a", "regex": "${said}"}}
    turns = [{"say": "go", "expect": first}, {"say": "${said}", "expect": second}]
    with ScriptedAgent(says("a.c"), says("abc")) as agent:
        result = play(agent.url, plugins=plugins, turns=turns, state={"rows": [1]})
    assert agent.requests[1]["messages"][-1]["content"] == "a.c"
    assert agent.requests[1]["state"] == {"rows": [1]}
    assert fails_with(result, "expectation", '"abc"')


def test_a_masked_value_is_not_judged_in_a_replay(project, plugins):
    expect = {"calls": [{"args": {"pin": {"not": {"starts": "9"}}}}]}
    scenario = {"plugins": plugins, "redact": ["pin"], "turns": [{"say": "go", "expect": expect}]}
    with ScriptedAgent(calls("unlock", {"pin": "123456"}) + returns("ok")) as agent:
        assert project.run(scenario, "--url", agent.url, "--record", "r").code == 0
    assert "a replay cannot tell" in project.run(scenario, "--replay", "r").out


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        ({"text": {"strats": "a"}}, "unknown operator `strats` \\(did you mean `starts`"),
        ({"state": {"rows": {"not": {"sized": "two"}}}}, "`sized` takes a number"),
        ({"state": {"rows": {"capture": "all", "sized": "two"}}}, "`sized` takes a number"),
        ({"state": {"rows": {"sized": "two"}}}, "scenario.yaml:1: `sized` takes a number"),
    ],
)
def test_a_bad_matcher_stops_the_run_before_anything_is_sent(plugins, expect, cause):
    with pytest.raises(signoff.UsageError, match=cause):
        play("demo", {"expect": expect}, plugins=plugins)


@pytest.mark.parametrize("name", ["regex", "capture", "command"])
def test_no_plugin_can_replace_a_built_in_operator(project, name):
    path = project.write("q.py", f"def signoff_matchers():\n    return {{'{name}': max}}")
    with pytest.raises(signoff.UsageError, match=f"cannot be named `{name}`"):
        play("demo", plugins=[str(path)])


@pytest.mark.parametrize(
    "rule", [REJECT | {"args": {"q": {"sizd": 1}}}, APPROVE | {"args": {"q": {"not": {"sizd": 1}}}}]
)
def test_a_misspelt_operator_on_a_mapping_approves_nothing(plugins, rule):
    sent, result = decide(plugins, {"a": 1}, [rule], auto="approve")
    assert (sent, fails_with(result, "policy", "did you mean the operator `sized`")) == ([], True)


def test_a_second_operator_of_one_name_cannot_change_the_policy_file(project, plugins):
    rival = project.write(
        "q.py", "def signoff_matchers():\n    return {'starts': lambda o, v: False}"
    )
    refusal = [REJECT | {"args": {"q": {"starts": "drop"}}}]
    assert decide([*plugins, str(rival)], "drop t", refusal)[0] == [False]
    with pytest.raises(signoff.UsageError, match="two plugins have an operator `starts`"):
        decide([str(rival), *plugins], "drop t", [APPROVE], binding=refusal)


def test_a_pydantic_error_is_given_in_one_line(plugins):
    _, result = decide(plugins, "many", [REJECT | {"args": {"q": {"typed": 1}}}])
    assert fails_with(result, "policy", "`typed`: Input should be a valid integer")


def test_an_operand_that_no_file_check_could_judge_is_checked_when_it_is_used(plugins):
    rule = REJECT | {"args": {"q": {"sized": "two", "search": "a"}}}
    sent, result = decide(plugins, "abc", [rule, APPROVE])
    assert (sent, fails_with(result, "policy", "`sized` takes a number")) == ([], True)


def test_a_missing_key_named_like_an_operator_for_text_is_a_plain_miss(plugins):
    sent, _ = decide(plugins, {"a": 1}, [REJECT | {"args": {"q": {"commands": 1}}}, APPROVE])
    assert sent == [True]


@pytest.mark.parametrize(
    ("matcher", "is_match"),
    [
        ({"not": {"exists": True}}, True),
        ({"not": {"exists": False}}, False),
        ({"not": {"starts": "a"}}, False),
    ],
)
def test_only_a_test_of_existence_holds_for_an_absent_argument(plugins, matcher, is_match):
    sent, _ = decide(plugins, "abc", [APPROVE | {"args": {"other": matcher}}, REJECT])
    assert sent == [is_match]
