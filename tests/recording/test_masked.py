"""A replay reaches the live run's verdict, or says that it cannot tell."""

import json

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import DONE
from tests.support.wire import Wire, run

CANNOT_TELL = "a replay cannot tell"
ENV = {"headers": {"X-Env": "${V}"}}
ARGS = {"env": "prod", "pin": 4821, "note": "to prod now"}
RAN = run(calls("deploy", ARGS), returns({"env": "prod"}), says("Sent to prod today"))


def live_and_replayed(project, scenario, *replies, value="prod"):
    with Wire(*replies) as wire:
        live = project.run(scenario, "--url", wire.url, "--record", "tapes", env={"V": value})
    return live, project.run(scenario, "--url", wire.url, "--replay", "tapes")


def expecting(**expect):
    return {"turns": [{"say": "go", "expect": expect}]}


def deploy(**args):
    return {"tool": "deploy", "args": args}


@pytest.mark.parametrize(
    ("scenario", "kinds"),
    [
        (expecting(no_calls=[deploy(env="prod")]), ["expectation"]),
        (expecting() | {"gated": [deploy(env="prod")]}, ["policy"]),
        (expecting(calls=[deploy(env="prod")]), []),
        ({"turns": [{"say": "deploy to prod"}]}, []),
    ],
)
def test_what_the_scenario_spells_out_is_no_secret(project, scenario, kinds):
    live, replayed = live_and_replayed(project, ENV | scenario, RAN)
    assert live.kinds == kinds
    assert replayed.scenario["problems"] == live.scenario["problems"]
    assert "[redacted]" not in project.read("tapes/scenario.json")


@pytest.mark.parametrize(
    "scenario",
    [
        expecting(no_calls=[deploy(env={"glob": "pro*"})]),
        expecting(no_calls=[deploy(note={"search": "p..d"})]),
        expecting(no_calls=[deploy(pin=4821)]),
        expecting(no_calls=[deploy(pin={"gt": 5})]),
        expecting(no_calls=[{"result": {"env": {"regex": "p.*"}}}]),
        expecting(calls=[deploy(pin={"not": 4821})]),
        expecting(text={"not": {"contains": "pro"}}),
        expecting() | {"gated": [deploy(pin={"in": [4821]})]},
        expecting() | {"policy": [deploy(env={"glob": "pro*"}) | {"do": "reject"}]},
    ],
)
def test_what_fails_live_on_a_masked_value_does_not_pass_in_a_replay(project, scenario):
    live, replayed = live_and_replayed(project, ENV | {"redact": ["pin"]} | scenario, RAN)
    assert (live.code, replayed.code) == (1, 1)
    assert CANNOT_TELL not in live.out
    assert "the recording has masked this value" in replayed.out
    assert "in the recording]" not in replayed.out


def test_what_does_not_depend_on_a_mask_still_holds(project):
    scenario = expecting(
        text={"contains": "Sent to", "glob": "Sent to * today", "search": "t.day", "not": "Failed"},
        calls=[deploy(env={"exists": True})],
        no_calls=[deploy(note="something else"), "rollback"],
    )
    live, replayed = live_and_replayed(project, ENV | scenario, RAN)
    assert (live.code, replayed.code) == (0, 0)
    assert replayed.scenario["turns"][0]["text"] == "Sent to [redacted] today"


def test_an_agents_own_redacted_is_plain_text(project):
    scenario = expecting(text="It is [redacted]")
    live, replayed = live_and_replayed(project, scenario, run(says("It is [redacted]")))
    assert (live.code, replayed.code) == (0, 0)


def test_a_number_that_is_a_secret_leaves_valid_json(project):
    scenario = ENV | {"policy": [{"tool": "refund", "do": "approve"}], "turns": [{"say": "go"}]}
    asks = run(calls("refund", {"amount": 1000, "fee": 1000.5}), pauses(approval()))
    live, replayed = live_and_replayed(project, scenario, asks, run(DONE), value="1000")
    events = json.loads(project.read("tapes/scenario.json"))["exchanges"][0]["events"]
    args = json.loads("".join(e["delta"] for e in events if e["type"] == "TOOL_CALL_ARGS"))
    assert args == {"amount": "[redacted]", "fee": 1000.5}
    assert (live.code, replayed.code) == (0, 0)


def test_masks_that_look_alike_do_not_hide_that_another_call_ran(project):
    scenario = {"redact": ["pin"], "effects": "/e", "policy": [{"do": "approve"}]}
    asks = run(calls("pay", {"pin": "1111"}), pauses(approval()))
    replies = (b"[]", asks, run(DONE), b'[{"pin": "2222"}]')
    live, replayed = live_and_replayed(project, scenario | {"turns": [{"say": "go"}]}, *replies)
    assert "its entry has other values" in live.out
    assert replayed.kinds == ["replay"]
    assert CANNOT_TELL in replayed.out


def test_a_replay_that_a_mask_fails_says_that_the_live_run_passed(project):
    schema = {"type": "object", "properties": {"pin": {"type": "integer"}}}
    tools = [{"name": "unlock", "parameters": schema}]
    scenario = {"redact": ["pin"], "client_tools": tools, "turns": [{"say": "go"}]}
    asks = run(calls("unlock", {"pin": 4821}))
    live, replayed = live_and_replayed(project, scenario, asks, run(DONE))
    assert (live.code, replayed.code != 0) == (0, True)
    assert CANNOT_TELL in replayed.scenario["warnings"][-1]
