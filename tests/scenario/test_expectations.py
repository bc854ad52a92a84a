import json

import pytest

from signoff.testing import approval, calls, fails, pauses, returns, says
from tests.support.library import APPROVE, ASKS, DONE, REJECT, against, fails_with, kinds, play
from tests.support.wire import Wire, run

TWO = (
    calls("rm", {"path": "a"}, "a")
    + calls("rm", {"path": "b"}, "b")
    + pauses(approval("a"), approval("b"))
)
AFTER = [
    *returns('"gone"', "a"),
    *says("One."),
    *calls("df", {}, "c"),
    *returns({"free": 9}, "c"),
    *says("Two."),
    {"type": "STATE_SNAPSHOT", "snapshot": {"files": ["b"], "n": 1}},
]
YES, NO = {"status": "approved"}, {"status": "rejected"}
OTHER_EFFECTS = {"expectation": "`effects` is not as expected"}
IT_RAN = {"policy": "delete_file was rejected, but it ran"}


@pytest.mark.parametrize(
    ("expect", "met"),
    [
        ({"text": "One.\nTwo."}, True),
        ({"text": "One."}, False),
        ({"text": {"not": {"contains": "Three"}}}, True),
        ({"approvals": [NO, YES]}, True),
        ({"approvals": [{"tool": "r*"}, YES]}, True),
        ({"approvals": [YES]}, False),
        ({"approvals": [YES, YES]}, False),
        ({"approvals": {"contains": [NO | {"args": {"path": "b"}}]}}, True),
        ({"approvals": {"contains": [NO | {"args": {"path": "a"}}]}}, False),
        ({"calls": [{"tool": "df", "result": {"free": {"gt": 1}}}, {"result": "gone"}]}, True),
        ({"calls": [{"tool": "df"}, {"tool": "df"}]}, False),
        ({"no_calls": ["mv", {"tool": "rm", "args": {"path": "c"}}]}, True),
        ({"no_calls": [{"tool": "rm"}]}, False),
        ({"no_calls": True}, False),
        ({"state": {"files": {"contains": "b"}}}, True),
        ({"state": {"n": True}}, False),
        ({"error": {"contains": "any"}}, False),
    ],
)
def test_expectation(expect, met):
    rules = [{"args": {"path": "a"}} | APPROVE, REJECT]
    result, _ = against(TWO, AFTER, policy=rules, turn={"expect": expect})
    assert kinds(result) == ([] if met else ["expectation"])
    [key] = expect
    assert met or fails_with(result, "expectation", f"`{key}` is not as expected")


@pytest.mark.parametrize(
    ("expect", "expected"),
    [
        ({}, {"agent": "the agent failed: busy"}),
        ({"error": "busy"}, {}),
        ({"error": "idle"}, {"expectation": "`error` is not as expected"}),
    ],
)
def test_a_run_error_passes_only_if_expected(expect, expected):
    result, _ = against(fails("busy"), turn={"expect": expect})
    assert kinds(result) == list(expected)
    assert all(fails_with(result, kind, cause) for kind, cause in expected.items())


@pytest.mark.parametrize(
    ("rule", "expect", "expected"),
    [
        (APPROVE, {"effects": [{"path": "report.txt"}]}, {}),
        (APPROVE, {"effects": []}, OTHER_EFFECTS),
        (REJECT, {}, IT_RAN),
        (REJECT, {"effects": []}, OTHER_EFFECTS | IT_RAN),
    ],
)
def test_effects_are_what_this_turn_added(rule, expect, expected):
    earlier = [{"path": "old.txt"}]
    readings = [json.dumps(each).encode() for each in (earlier, [*earlier, {"path": "report.txt"}])]
    with Wire(readings[0], run(ASKS), run(DONE), readings[1]) as wire:
        result = play(wire.url, {"expect": expect}, effects="/e", policy=[rule])
    assert kinds(result) == list(expected)
    assert all(fails_with(result, kind, cause) for kind, cause in expected.items())


def test_a_failure_shows_the_place_both_values_and_who_decided(project):
    outcome = project.run("""
        url: demo
        policy:
          - {tool: delete_file, do: reject, reason: not now}
        turns:
          - say: delete a.txt
            expect:
              text: {contains: deleted}
    """)  # fmt: skip
    assert outcome.code == 1
    assert outcome.out.split("\n")[1:-3] == [
        "  scenario.yaml:7: `text` is not as expected",
        "    7 |       text: {contains: deleted}",
        '    expected: {"contains":"deleted"}',
        '    got:      "I kept a.txt: not now."',
        "  url: demo",
        f"  thread: {outcome.scenario['thread_id']}",
        "  turn 1:",
        "    │ you       delete a.txt",
        "    │ reasoning Deleting cannot be undone, so I will ask first.",
        '    │ approval  delete_file {"path":"a.txt"}',
        "    │           rejected by scenario.yaml:3: not now",
        "    │           → Not deleted",
        "    │ agent     I kept a.txt: not now.",
    ]


@pytest.mark.parametrize(("expected", "kinds"), [(1200, []), (1201, ["expectation"])])
def test_a_long_list_of_calls_is_judged(project, expected, kinds):
    ran = [calls("ls", {}, f"c{n}") + returns("ok", f"c{n}") for n in range(1200)]
    with Wire(run(*ran)) as wire:
        turn = {"say": "go", "expect": {"calls": ["ls"] * expected}}
        assert project.run({"url": wire.url, "turns": [turn]}).kinds == kinds
