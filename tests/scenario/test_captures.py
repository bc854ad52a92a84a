"""Captures, `if`, and expectations about order, counts and the whole conversation."""

import json

import pytest

import signoff
from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import APPROVE, REJECT, against, causes, fails_with, payloads
from tests.support.wire import run

OPEN = {"say": "open", "expect": {"calls": [{"tool": "open", "result": {"id": {"capture": "id"}}}]}}


def ran(tool, args=None, result="ok", call_id=None):
    return calls(tool, args or {}, call_id or tool) + returns(result, call_id or tool)


def opened(ticket):
    return ran("open", result=json.dumps({"id": ticket}))


def closing(ticket):
    return calls("close", {"id": ticket}) + pauses(approval())


def test_a_capture_reaches_the_message_the_state_and_the_rules():
    rule = {"tool": "close", "args": {"id": "${id}"}} | APPROVE
    turns = [OPEN, {"say": "close ${id}", "state": {"open": "${id}"}, "policy": [rule]}]
    result, requests = against(opened(7), closing(7), returns("Closed"), turns=turns)
    assert result.passed, causes(result)
    assert (requests[1]["messages"][-1]["content"], requests[1]["state"]) == (
        "close 7",
        {"open": 7},
    )
    result, requests = against(opened(7), closing(8), turns=turns)
    assert (result.passed, len(requests)) == (False, 2)


@pytest.mark.parametrize(
    ("captured", "pattern", "other"),
    [
        ({"exists": True}, "${id}", "anything"),
        ({"a": 1}, "${id}", {"a": 1, "b": 2}),
        (".*", {"regex": "${id}"}, "anything"),
        ("*", {"glob": "t-${id}"}, "t-anything"),
        (".", {"search": "${id}"}, "anything"),
        ("${id}", "${id}", "anything"),
    ],
)
def test_what_is_captured_is_data(captured, pattern, other):
    policy = [{"args": {"id": pattern}} | APPROVE, REJECT]
    turns = [OPEN, {"say": "close"}]
    _, requests = against(opened(captured), closing(other), says("OK"), turns=turns, policy=policy)
    assert {"approved": True} not in payloads(requests)
    assert len(requests) > 1


def test_a_standing_rule_decides_nothing_before_its_capture():
    approving = [{"args": {"id": {"not": "${id}"}}} | APPROVE]
    result, requests = against(closing(1), turns=[OPEN], policy=approving)
    assert (len(requests), "no turn has captured `id` yet" in causes(result)) == (1, True)
    refusing = [{"args": {"id": {"gt": "${id}"}}} | REJECT, APPROVE]
    result, requests = against(closing(-1), turns=[OPEN], policy=refusing)
    assert (len(requests), fails_with(result, "policy", "cannot be evaluated")) == (1, True)


def test_a_named_group_captures_and_only_the_call_that_matches_does():
    wanted = [{"args": {"n": {"capture": "n"}}, "result": "yes"}, {"result": "no"}]
    first = {"say": "a", "expect": {"text": {"search": r"T-(?P<t>\d+)"}, "calls": wanted}}
    events = ran("f", {"n": 1}, "no", "a") + ran("f", {"n": 2}, "yes", "b") + says("It is T-42.")
    _, requests = against(events, says("OK"), turns=[first, {"say": "${t} ${n}"}])
    assert requests[1]["messages"][-1]["content"] == "42 2"


@pytest.mark.parametrize("result", ["{}", '{"id": null}'])
def test_a_capture_needs_a_value(result):
    assert fails_with(against(ran("open", result=result), turns=[OPEN])[0], "expectation", "calls")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"turns": [OPEN | {"say": "${id}"}]}, "used before a turn has captured it"),
        ({"turns": [OPEN], "headers": {"X": "${id}"}}, "cannot be used here"),
        ({"turns": [OPEN, {"say": "a", "attach": ["${id}"]}]}, "cannot be used here"),
        ({"turns": [OPEN], "vars": {"id": 1}}, "both a variable and a capture"),
        ({"turn": {"if": {"text": "a"}}}, "the first turn cannot have one"),
        ({"turn": {"expect": {"seconds": 30}}}, "such as {lt: 30}"),
        ({"turn": {"expect": {"calls": {"in_order": []}}}}, "must not be empty"),
        ({"turn": {"expect": {"no_calls": [{"times": 1}]}}}, "unknown key `times`"),
        ({"turn": {"attach": ["missing.png"]}}, "there is no such file"),
    ],
)
def test_misuse_is_an_error_before_anything_is_sent(keys, words):
    with pytest.raises(signoff.UsageError) as error:
        against(**keys)
    assert words in str(error.value)


def test_if_looks_at_the_last_turn_that_was_played():
    turns = [
        {"say": "a"},
        {"if": {"text": "no"}, "say": "b", "policy": [APPROVE]},
        {"if": {"text": {"regex": "(?P<word>y.*)"}}, "say": "c ${word}"},
    ]
    result, _ = against(says("yes"), says("OK"), turns=turns)
    assert (result.passed, [turn.say for turn in result.turns]) == (True, ["a", "c yes"])


def test_an_if_that_cannot_be_evaluated_or_a_capture_that_was_left_out_fails():
    doubtful = [{"say": "a"}, {"if": {"state": {"gt": 1}}, "say": "b"}]
    assert fails_with(against(says("a"), turns=doubtful)[0], "expectation", "cannot be evaluated")
    left_out = [{"say": "a"}, OPEN | {"if": {"text": "no"}}, {"say": "${id}"}]
    assert fails_with(against(says("a"), turns=left_out)[0], "expectation", "this needs `id`")


@pytest.mark.parametrize(
    ("made", "wanted", "passes"),
    [
        ("axb", {"in_order": ["a", "b"]}, True),
        ("ba", {"in_order": ["a", "b"]}, False),
        ("abb", {"in_order": ["a", {"tool": "b", "times": 2}]}, True),
        ("bab", {"in_order": ["a", {"tool": "b", "times": 2}]}, False),
        ("bab", {"in_order": ["a", {"tool": "b", "times": 1}]}, False),
        ("a", {"in_order": ["a", {"tool": "b", "times": 0}]}, True),
        ("abb", [{"tool": "b", "times": 1}], False),
        ("abb", ["a", {"tool": "b", "times": {"lte": 2}}], True),
        ("b", [{"tool": "b", "args": {"n": {"glob": "*"}}, "times": 0}], False),
    ],
)
def test_order_and_counts(made, wanted, passes):
    events = [e for n, tool in enumerate(made) for e in ran(tool, {"n": n}, call_id=f"c{n}")]
    result, _ = against(events, turn={"expect": {"calls": wanted}})
    assert result.passed == passes, causes(result)


def test_the_top_level_expect_covers_every_turn_and_signoff_yaml_adds_to_it(project):
    twice = [ran("refund", call_id=call_id) for call_id in "ab"]
    keys = {"turns": [{"say": "a"}] * 2, "expect": {"calls": [{"tool": "refund", "times": 1}]}}
    assert fails_with(against(*twice, **keys)[0], "expectation", "`calls` is not as expected")
    project.write("signoff.yaml", {"expect": {"no_calls": ["get_weather"]}})
    scenario = {"url": "demo", "turns": [{"say": "weather"}], "expect": {"text": {"search": "."}}}
    assert "signoff.yaml:1: `no_calls`" in project.run(scenario).out


def with_usage(events, *usage):
    return run(events).replace(b'"RUN_FINISHED"', b'"RUN_FINISHED", "usage": ' + _json(usage))


def _json(value):
    return json.dumps(value).encode()


def test_tokens_add_up_and_absent_is_not_zero():
    runs = [
        with_usage(says("a"), {"totalTokens": 5}, {"inputTokens": 1, "outputTokens": 2}),
        with_usage(says("b"), {"totalTokens": 10}),
    ]
    turns = [{"say": "a", "expect": {"tokens": 8, "seconds": {"gt": 0, "lt": 60}}}, {"say": "b"}]
    result, _ = against(*runs, turns=turns, expect={"tokens": 18})
    assert result.passed, causes(result)
    result, _ = against(runs[0], says("b"), turns=turns, expect={"tokens": {"lt": 100}})
    assert fails_with(result, "expectation", "did not report the `usage`")


def test_a_standing_rule_follows_a_capture_that_is_made_again():
    policy = [{"args": {"id": "${id}"}} | APPROVE, REJECT]
    again = ran("open", result='{"id": 8}', call_id="again")
    turns = [OPEN, OPEN, {"say": "close"}]
    _, requests = against(opened(7), again, closing(7), says("OK"), turns=turns, policy=policy)
    assert [payload["approved"] for payload in payloads(requests)] == [False]


def test_a_turn_that_uses_a_capture_fails_at_its_own_line(project):
    project.write(
        "a.yaml",
        "url: demo\nturns:\n"
        "  - {say: hello, expect: {text: {search: '(?P<word>\\w+)'}}}\n"
        "  - say: hello\n"
        "  - say: hello\n"
        "    expect:\n"
        "      text: no ${word}\n",
    )
    assert "a.yaml:7: `text`" in project.signoff("run", "a.yaml").out
