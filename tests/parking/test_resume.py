"""Parking a pause, listing it, and answering it from another process."""

import json
import stat

import pytest

import signoff
from signoff.testing import fails
from tests.support.command import SIGNOFF, free_port
from tests.support.library import in_a_loop
from tests.support.terminal import Terminal
from tests.support.wire import run


def test_a_pause_is_listed_answered_once_and_the_conversation_goes_on(project, agent):
    [first] = agent.park("delete a.txt")
    project.write("other.json", {"pending": [{"id": "x"}]})
    [entry] = json.loads(project.signoff("pending", ".", "--json", "-").out)["pending"]
    assert entry.keys() == {"file", "id", "tool", "args", "message", "since", "expires_at"}
    assert (entry["id"], entry["args"]) == (first, {"path": "a.txt"})
    assert stat.S_IMODE((project.folder / "p.json").stat().st_mode) == 0o600
    assert (agent.resume().code, agent.waiting()) == (4, [first])

    assert agent.resume("--approve", first, "-m", "delete b.txt").code == 4
    again = agent.resume("--approve", first)
    assert (again.code, "was already approved by" in again.err) == (2, True)
    assert agent.resume("--reject", *agent.waiting(), "--reason", "keep it").code == 0
    assert (agent.ran, project.signoff("pending", ".").out) == (["a.txt"], "Nothing waits.\n")
    sent = [request.json for request in agent.requests]
    assert sent[-1]["resume"][0]["payload"] == {"approved": False, "reason": "keep it"}
    assert sent[-1]["messages"][:-1] == sent[-2]["messages"]
    assert len({each["runId"] for each in sent}) == len(sent) == 4


def test_a_batch_leaves_when_its_last_pause_is_answered(agent):
    first, second = agent.park("delete a.txt b.txt")
    assert (agent.resume("--reject", first).code, agent.waiting()) == (4, [second])
    assert agent.resume("--approve", first).code == 2
    assert agent.resume("--approve", second, "--approve", "nosuchid").code == 2
    assert (len(agent.requests), agent.waiting()) == (1, [second])
    assert (agent.resume("--auto", "approve").code, agent.ran) == (0, ["b.txt"])


def test_the_policy_of_the_parking_and_that_of_the_resume_both_bind(project, agent):
    project.write(
        "old.yaml", {"policy": [{"args": {"path": "b.txt"}, "do": "reject"}, {"do": "ask"}]}
    )
    project.write("yes.yaml", {"policy": [{"do": "approve"}]})
    project.write("no.yaml", {"policy": [{"do": "reject"}]})
    [waits] = agent.park("delete a.txt", "--policy", "old.yaml")
    (project.folder / "old.yaml").unlink()
    assert agent.resume("--policy", "no.yaml", "--approve", waits).code == 1
    assert (agent.resume("--policy", "yes.yaml", "--auto", "approve").code, agent.ran) == (4, [])
    assert agent.resume("--approve", waits, "-m", "delete b.txt", "--auto", "approve").code == 0
    assert agent.ran == ["a.txt"]


def test_credentials_are_not_stored_and_the_history_goes_back_whole(project, agent):
    project.write("signoff.yaml", {"redact": ["path"]})
    header = ("-H", "Authorization: Bearer Zk82mq4x")
    [waits] = agent.park("delete Zk82mq4x.txt private.txt", *header)[:1]
    assert "Zk82mq4x" not in project.read("p.json")
    assert "private.txt" not in project.signoff("pending", ".").out
    without = agent.resume("--approve", waits)
    assert (without.code, "Pass -H 'authorization: ...'" in without.err) == (2, True)
    assert agent.resume("--auto", "approve", "-H", "Authorization: Bearer other123").code == 2
    assert agent.resume("--auto", "approve", *header).code == 0
    assert agent.ran == ["Zk82mq4x.txt", "private.txt"]
    assert "Zk82mq4x" not in project.read("p.json")


def test_the_refusals_of_signoff_yaml_follow_the_file(project, agent):
    settings = {"url": agent.url, "headers": {"X-Tenant": "${TENANT}"}, "policy": [{"do": "ask"}]}
    config, env = project.write("acme-corp/signoff.yaml", settings), {"TENANT": "acme-corp"}
    agent.park("delete a.txt", "--config", config, env=env)
    assert agent.resume("--auto", "approve", env=env).code == 4
    config.unlink()
    without = agent.resume("--auto", "approve", env=env)
    assert (without.code, "--config" in without.err, agent.ran) == (2, True, [])


def test_a_credential_from_the_environment_comes_from_there_again(agent):
    [waits] = agent.park("delete a.txt", "-H", "X-Key: first123", env={"KEY": "first123"})
    assert agent.resume("--approve", waits, env={"KEY": "second12"}).code == 0
    assert agent.requests[-1].headers["x-key"] == "second12"


def test_an_answer_that_certainly_did_not_arrive_still_waits(project, agent):
    [waits] = agent.park("delete a.txt")
    agent.on_answer = lambda request: request.reply(b"no", status=401)
    assert "the pause still waits" in agent.resume("--approve", waits).err
    whole = project.read("p.json")
    project.write("p.json", whole.replace(agent.url, f"http://127.0.0.1:{free_port()}"))
    assert (agent.resume("--approve", waits).code, agent.waiting()) == (3, [waits])
    project.write("p.json", whole)
    assert (agent.resume("--approve", waits).code, agent.ran) == (0, ["a.txt"])


def test_a_forgotten_thread_and_an_expired_pause_are_said_to_be_so(project, agent):
    agent.on_answer = lambda request: request.reply(run(fails("no such interrupt")))
    assert "may have forgotten" in agent.resume("--approve", *agent.park("delete a.txt")).err
    (project.folder / "p.json").unlink()
    agent.interrupt = {"expiresAt": "2020-01-01T00:00:00Z"}
    [waits] = agent.park("delete a.txt")
    assert "(expired 2020" in project.signoff("pending", "p.json").out
    assert "the pause expired" in agent.resume("--approve", waits).err
    assert (agent.resume("--cancel", waits).code, agent.ran) == (0, [])


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "needs a newer signoff"),
    ],
)
def test_a_file_that_cannot_be_read_stays_as_it_is(project, agent, damage, words):
    [waits] = agent.park("delete a.txt")
    damaged = project.write("p.json", damage(project.read("p.json"))).read_text()
    for outcome in (agent.resume("--approve", waits), project.signoff("pending", ".")):
        assert (outcome.code, words in outcome.err) == (2, True)
    again = project.signoff("chat", agent.url, "--park", "p.json", "-m", "hi")
    assert (again.code, project.read("p.json"), len(agent.requests)) == (2, damaged, 1)


def test_a_full_disk_sends_nothing_and_loses_nothing(project, agent):
    [waits] = agent.park("delete a.txt")
    before = project.read("p.json")
    limit = len(before.encode()) // 512  # the marked file is larger than this allows
    script = f'ulimit -f {limit}; exec "$0" resume p.json --approve {waits}'
    outcome = project.signoff("-c", script, SIGNOFF, program="sh")
    assert (outcome.code, "cannot be written" in outcome.err) == (2, True), outcome.output
    assert (project.read("p.json"), agent.ran) == (before, [])


def test_the_card_and_then_the_chat_line(project, agent):
    agent.park("delete a.txt")
    with Terminal(project.folder, "resume", "p.json") as terminal:
        terminal.answer("y")
        terminal.wait_for("Done.")
        terminal.say("delete b.txt")
        terminal.wait_for('b.txt"')
    assert (agent.ran, len(agent.waiting())) == (["a.txt"], 1)


def test_the_report_of_one_message(project, agent):
    parked = project.reported("chat", agent.url, "--park", "p.json", "-m", "delete a.txt")
    assert (parked.code, parked.report["exit_code"], parked.kinds) == (4, 4, ["unanswered"])
    assert agent.resume("--json", "p.json").code == 2
    resumed = agent.resume("--approve", *agent.waiting(), "--json", "-")
    [decision] = json.loads(resumed.out)["scenarios"][0]["turns"][0]["approvals"]
    assert (decision["status"], decision["by"]) == ("approved", "person")


@in_a_loop
async def test_from_python(project, agent):
    file = project.folder / "p.json"
    async with signoff.connect(agent.url, park=file, state={"n": 1}) as chat:
        await chat.send("hello")
        with pytest.raises(signoff.UnansweredError):
            await chat.send("delete a.txt")
    assert [entry["tool"] for entry in signoff.pending(project.folder)] == ["delete_file"]
    async with signoff.resume(file) as chat:
        chat.waiting[0].approve()
        assert (await chat.go_on()).text == "Done."
    assert (agent.ran, agent.requests[-1].json["state"]) == (["a.txt"], {"n": 1})
    assert signoff.pending(file) == []


@in_a_loop
async def test_an_attachment_a_question_and_a_ui_action_survive(project):
    file, note = project.folder / "p.json", project.write("note.txt", "milk")
    async with signoff.connect("demo", park=file, plugins=["dojo"], thread_id="t-1") as chat:
        await chat.send("make the background teal", attach=[note])
        with pytest.raises(signoff.UnansweredError):
            await chat.send("book a table")
        history = chat.messages
    note.unlink()
    async with signoff.resume(file) as chat:
        assert (chat.messages, chat.context.thread_id) == (history, "t-1")
        chat.waiting[0].answer({"name": "Book club", "guests": 4})
        assert "Book club" in (await chat.go_on()).text
