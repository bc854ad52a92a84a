"""What `chat --save` writes approves no more than was approved, and repeats no signoff.yaml."""

import pytest
import yaml

from signoff.testing import approval, calls, pauses, says
from tests.support.library import DONE
from tests.support.wire import Wire, run


def asks(args):
    return run(calls("delete_file", args), pauses(approval()))


def save(project, message, pause, *flags):
    with Wire(pause, run(DONE)) as wire:
        chat = ("chat", wire.url, "-m", message, "--auto", "approve", "--save", "saved.yaml")
        outcome = project.signoff(*chat, *flags)
    assert outcome.code == 0, outcome.output
    return outcome


def is_approved(project, pause):
    with Wire(pause, run(DONE)) as wire:
        env = {"AUTHORIZATION": "test"}
        outcome = project.reported("run", "saved.yaml", "--url", wire.url, env=env)
    assert outcome.kinds in ([], ["unanswered"]), outcome.output
    return len(wire.requests) == 2


def test_a_saved_rule_approves_no_further_argument(project):
    save(project, "go", asks({"path": "build"}))
    assert is_approved(project, asks({"path": "build"}))
    assert not is_approved(project, asks({"path": "build", "recursive": True}))


def test_a_short_credential_that_the_message_uses_is_saved_as_it_is(project):
    save(project, "delete test.tmp", asks({"path": "test.tmp"}), "-H", "Authorization: Bearer test")
    assert is_approved(project, asks({"path": "test.tmp"}))
    assert not is_approved(project, asks({"path": "/etc/passwd"}))


@pytest.mark.parametrize("args", [{"path": "Qx7Zp9Lm.tmp"}, {"path": "a", "Qx7Zp9Lm": 1}])
def test_a_rule_that_would_spell_out_a_secret_asks(project, args):
    outcome = save(project, "delete Qx7Zp9Lm", asks(args), "-H", "Authorization: Bearer Qx7Zp9Lm")
    assert "Qx7Zp9Lm" not in project.read("saved.yaml")
    assert "it says `do: ask`" in outcome.output
    assert not is_approved(project, asks({"path": "/etc/passwd"}))


def test_a_yes_to_a_pause_without_a_call_does_not_approve_every_pause(project):
    bare = run(pauses({"id": "i", "reason": "input_required"}))
    project.write("policy.yaml", {"policy": [{"answer": "yes"}]})
    save(project, "go", bare, "--policy", "policy.yaml")
    assert is_approved(project, bare)
    other = run(pauses({"id": "i", "reason": "input_required", "message": "Drop it?"}))
    assert not is_approved(project, other)


def test_nothing_is_copied_from_signoff_yaml(project):
    with Wire(run(says("old"))) as old, Wire(run(says("new"))) as new:
        project.write("signoff.yaml", {"url": old.url, "headers": {"X-A": "1"}, "timeout": 9})
        project.write("staging.yaml", {"url": new.url})
        project.signoff("chat", "-m", "go", "-H", "X-B: 2", "--save", "saved.yaml")
        outcome = project.reported("run", "saved.yaml", "--config", "staging.yaml")
    saved = yaml.safe_load(project.read("saved.yaml"))
    assert (list(saved), saved["headers"]) == (["headers", "turns"], {"X-B": "2"})
    assert outcome.scenario["turns"][0]["text"] == "new"
