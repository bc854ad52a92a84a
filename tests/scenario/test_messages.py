"""What a turn sends beside its text: files, state, a thread's id, and a client tool's error."""

import base64

from signoff.testing import calls, says
from tests.support.library import against, causes, snapshot
from tests.support.terminal import Terminal
from tests.support.wire import Wire, run

PICTURE = bytes(range(256))
ENCODED = base64.b64encode(PICTURE).decode()


def echo(request):
    return request.reply(run(snapshot(*request.json["messages"]), says("Seen.")))


def test_a_file_is_sent_whole_and_kept_by_name_and_size(project):
    project.write("receipt.png", PICTURE)
    project.write("note.txt", b"hi")
    scenario = {"turns": [{"say": "look", "attach": ["receipt.png", "note.txt"]}, {"say": "and"}]}
    with Wire(echo) as wire:
        outcome = project.run(scenario, "--url", wire.url, "--record", "tapes")
    text, picture, note = wire.requests[0]["messages"][0]["content"]
    assert text == {"type": "text", "text": "look"}
    assert picture["source"] == {"type": "data", "value": ENCODED, "mimeType": "image/png"}
    assert (picture["type"], note["type"]) == ("image", "document")
    assert outcome.scenario["turns"][0]["attachments"][0] == {"name": "receipt.png", "size": 256}
    written = project.read("report.json") + project.read("tapes/scenario.json")
    assert (ENCODED in written, "aGk=" in written) == (False, False)
    assert project.run(scenario, "--replay", "tapes").code == 0
    project.write("note.txt", b"changed")
    assert project.run(scenario, "--replay", "tapes").kinds == ["replay"]


def test_a_file_that_is_too_large_is_refused(project):
    project.write("big.bin", bytes((10 << 20) + 1))
    outcome = project.run({"url": "demo", "turns": [{"say": "a", "attach": ["big.bin"]}]})
    assert (outcome.code, "larger than 10 MiB" in outcome.err) == (2, True)


def test_chat_attaches_to_the_next_message_of_a_given_thread_and_saves_it(project):
    project.write("receipt.png", PICTURE)
    with Wire(echo) as wire:
        flags = ["--thread", "t-1", "--save", "saved.yaml"]
        with Terminal(project.folder, "chat", wire.url, *flags) as terminal:
            terminal.say("/attach receipt.png")
            terminal.wait_for("receipt.png, 256 bytes")
            terminal.say("look")
            terminal.wait_for("Seen.")
            terminal.say("/quit")
            terminal.wait_for("Saved.")
        assert project.signoff("run", "saved.yaml").code == 0
    assert [request["threadId"] == "t-1" for request in wire.requests] == [True, False]
    assert all(r["messages"][0]["content"][1]["source"]["value"] == ENCODED for r in wire.requests)


def test_a_turns_state_is_a_merge_patch():
    turns = [{"say": "a", "state": {"page": "orders", "old": None}}]
    _, requests = against(says("OK"), turns=turns, state={"old": 1, "kept": 2})
    assert requests[0]["state"] == {"kept": 2, "page": "orders"}


def test_a_continued_thread_gets_new_ids_and_is_never_repeated(project):
    first, second = (against(says("OK"), thread_id="t-1")[1][0] for _ in range(2))
    assert first["threadId"] == second["threadId"] == "t-1"
    assert first["messages"][0]["id"] != second["messages"][0]["id"]
    scenario = {"url": "demo", "thread_id": "t-1", "turns": [{"say": "hi"}]}
    for outcome in (
        project.run(scenario, "--repeat", 2),
        project.signoff("audit", "scenario.yaml"),
    ):
        assert (outcome.code, "Remove `thread_id`" in outcome.err) == (2, True)


def test_a_client_tools_error_goes_to_the_agent_and_fails_nothing():
    tools = [{"name": "locate", "error": "GPS is off"}]
    result, requests = against(calls("locate", {}), says("Sorry."), client_tools=tools)
    assert result.passed, causes(result)
    message = requests[1]["messages"][-1]
    assert (message["content"], message["error"]) == ("GPS is off", "GPS is off")
