"""A parked file does not repeat itself, and still gives the agent its history back."""

import json

import pytest

from signoff.testing import says
from tests.support.wire import Wire, run

TOKEN = "token-0123456789"


def say(project, url, message, *args):
    """Parks the first message, and resumes with each later one."""
    is_new = not (project.folder / "p.json").exists()
    command = ("chat", url, "--park", "p.json") if is_new else ("resume", "p.json")
    return project.signoff(*command, "-m", message, *args)


def streamed(message_id, *deltas):
    contents = [
        {"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": delta, "timestamp": n}
        for n, delta in enumerate(deltas)
    ]
    start = {"type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant"}
    return [start, *contents, {"type": "TEXT_MESSAGE_END", "messageId": message_id}]


@pytest.fixture
def snapshots():
    """An agent that sends the history as a snapshot, and on "edit" changes its second message."""
    histories = []

    def respond(request):
        messages = request.json["messages"]
        histories.append([message["content"] for message in messages])
        if messages[-1]["content"] == "edit":
            messages[1]["content"] = "edited"
        snapshot = [{"type": "MESSAGES_SNAPSHOT", "messages": messages}]
        request.reply(run(snapshot, says("OK", f"m{len(messages)}")))

    with Wire(respond) as wire:
        yield wire.url, histories


def test_a_snapshot_is_stored_without_what_the_one_before_had(project, snapshots):
    url, histories = snapshots
    for message in ("first message", "b", "edit", "d"):
        assert say(project, url, message).code == 0
    assert histories[-1] == ["first message", "edited", "b", "OK", "edit", "OK", "d"]
    assert project.read("p.json").count("first message") == 2  # as said, and in one snapshot


def test_a_snapshot_that_repeats_what_is_not_there_sends_nothing(project, snapshots):
    url, histories = snapshots
    for message in "ab":
        assert say(project, url, message).code == 0
    parked = json.loads(project.read("p.json"))
    del parked["steps"][0]
    project.write("p.json", json.dumps(parked))
    outcome = say(project, url, "c")
    assert (outcome.code, "is damaged" in outcome.err, len(histories)) == (2, True, 2)


def test_the_deltas_of_each_message_are_joined_and_hide_no_credential(project):
    one, other = streamed("a", "\ud83d", "\ude00 ", TOKEN[:7], TOKEN[7:]), streamed("b", "x", "y")
    interleaved = [other[0], *one[:2], *other[1:], *one[2:]]
    histories = []

    def respond(request):
        histories.append([message["content"] for message in request.json["messages"]])
        request.reply(run(says("OK", "c") if histories[1:] else interleaved))

    with Wire(respond) as wire:
        for message in "ab":
            outcome = say(project, wire.url, message, "-H", f"Authorization: Bearer {TOKEN}")
            assert outcome.code == 0, outcome.output
    assert histories[1] == ["a", "xy", f"😀 {TOKEN}", "b"]
    assert TOKEN[7:] not in project.read("p.json")
