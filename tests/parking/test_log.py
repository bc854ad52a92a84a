"""`--log`."""

import json

import pytest

KEYS = ["time", "user", "by", "url", "thread_id", "tool", "call_id", "args", "status"]


def lines(project, name):
    return [json.loads(line) for line in project.read(name).splitlines()]


def test_each_decision_is_logged_once_and_masked_by_run_chat_and_resume(project, agent):
    project.write("signoff.yaml", {"log": "logs/all.jsonl", "redact": ["path"]})
    scenario = {"url": agent.url, "turns": [{"say": "delete secret.txt"}]}
    assert project.run(scenario, "--auto", "reject", "--record", "tapes").code == 0
    assert project.run(scenario, "--auto", "reject", "--replay", "tapes").code == 0
    assert agent.resume("--approve", *agent.park("delete a.txt")).code == 0
    assert agent.resume("-m", "hello").code == 0
    first, second = lines(project, "logs/all.jsonl")
    assert list(first) == [*KEYS, "reason", "edited_args"]
    assert (first["by"], first["status"]) == ("--auto", "rejected")
    assert (second["by"], second["args"]) == ("person", {"path": "[redacted]"})


@pytest.mark.parametrize("log", ["/dev/full", "."])
def test_nothing_is_sent_if_the_line_cannot_be_written(project, agent, log):
    outcome = project.signoff("chat", agent.url, "-m", "a.txt", "--auto", "approve", "--log", log)
    unwrapped = " ".join(outcome.err.split())
    assert (outcome.code, "the log cannot be written" in unwrapped) == (3, True)
    assert len(agent.requests) == 1


def test_a_log_a_report_and_a_parked_file_never_damage_each_other(project, agent):
    first, second = agent.park("delete a.txt b.txt")
    assert agent.resume("--reject", first, "--reject", second, "--log", "log").code == 0
    before = project.read("log"), project.read("p.json")
    outcomes = [
        agent.resume("--json", "log"),
        project.signoff("pending", ".", "--json", "log"),
        project.signoff("chat", agent.url, "-m", "a.txt", "--auto", "approve", "--log", "p.json"),
        project.signoff("chat", agent.url, "-m", "a.txt", "--park", "q", "--log", "q"),
    ]
    assert [each.code for each in outcomes] == [2] * 4
    assert (project.read("log"), project.read("p.json")) == before
