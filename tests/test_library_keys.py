"""The keyword arguments of `connect`, `converse` and `run_scenario`."""

import asyncio
import json

import pytest

import signoff
from signoff.keys import Overrides
from signoff.testing import ScriptedAgent, converse, fails, render
from tests.support.library import APPROVE, ASKS, DONE, payloads


def test_the_typed_keys_are_those_of_the_format(project):
    in_the_format = json.loads(project.signoff("schema").out)["properties"].keys()
    assert Overrides.__optional_keys__ ^ in_the_format == {"auto", "config", "policy"}


def test_run_scenario_can_replace_the_turns_and_the_cases(project):
    path = project.write("a.yaml", "url: demo\nvars: {city: Rome}\nturns:\n  - say: hello\n")
    turns = [{"say": "weather in ${city}", "expect": {"calls": [{"args": {"city": "Oslo"}}]}}]
    cases = [{"city": "Oslo"}, {"city": "Bern"}]
    result = asyncio.run(signoff.run_scenario(path, turns=turns, cases=cases, name="To ${city}"))
    assert [(each.name, each.passed) for each in result.cases] == [
        ("To Oslo", True),
        ("To Bern", False),
    ]
    assert '| {"turns": [{"say"' in result.explanation


def test_converse_takes_its_defaults_from_the_config_that_it_is_given(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    with ScriptedAgent(ASKS, ASKS, DONE, ASKS, DONE) as agent:
        project.write("signoff.yaml", {"url": agent.url, "policy": [APPROVE]})
        with pytest.raises(signoff.UnansweredError):
            converse(agent.url, "go")
        assert converse(None, "go", config="signoff.yaml").text == "Done."
        project.write("signoff.yaml", {"url": "http://localhost:9", "policy": [APPROVE]})
        assert converse(agent.url, "go", config="signoff.yaml").text == "Done."
    assert payloads(agent.requests) == [{"approved": True}] * 2
    with pytest.raises(signoff.UsageError, match="needs the agent's URL"):
        converse(None, "go")


def test_a_run_error_can_be_caught():
    with ScriptedAgent(fails("overloaded")) as agent, pytest.raises(signoff.RunError) as caught:
        converse(agent.url, "go")
    assert caught.value.agent_message == "overloaded"


def test_one_set_of_keys_serves_converse_render_and_run_scenario(project):
    keys = {"auto": "approve", "redact": ["path"], "policy": [{"tool": "other", "do": "reject"}]}
    turn = converse("demo", "delete diary.txt", **keys)
    assert (turn.text, "diary" in render(turn.calls[0], **keys)) == ("I deleted diary.txt.", False)
    path = project.write("a.yaml", "url: demo\npolicy: [{do: fail}]\nturns: [{say: delete a.txt}]")
    assert asyncio.run(signoff.run_scenario(path, **keys)).passed
