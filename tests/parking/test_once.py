"""An answer leaves once, whoever else is resuming and wherever a process dies."""

import threading
from itertools import count

from signoff.testing import returns
from tests.support.wire import run

# With DIE_AT=n, it kills its own process at the nth call that touches the disk or runs the action.
PLUGIN = """
import os
import signal
import sys

import signoff

left = int(os.environ.get("DIE_AT", 0))


def step():
    global left
    left -= 1
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)


def watch(event, args):
    is_draft = event == "open" and str(args[0]).endswith(".tmp") and args[1] == "w"
    if is_draft or event in ("os.rename", "socket.connect"):
        step()


sys.addaudithook(watch)


@signoff.ui_action(confirm=False)
def paint() -> str:
    with open("painted", "a") as file:
        file.write("x")
    step()
    return "painted"


def signoff_actions():
    return [paint]
"""


def test_a_kill_at_each_step_of_a_resume(project, agent):
    project.write("plugin.py", PLUGIN)
    [waits] = agent.park("paint a.txt", "--plugin", "plugin.py")
    parked, endings = project.read("p.json"), set()
    for step in count(1):
        project.write("p.json", parked)
        project.write("painted", "")
        agent.ran.clear()
        if agent.resume("--approve", waits, env={"DIE_AT": str(step)}).code == 0:
            break
        had_run, again = list(agent.ran), agent.resume("--approve", waits)
        if "may have been sent" in again.err:
            endings.add(f"in doubt, and it {'had' if had_run else 'had not'} run")
            assert (again.code, agent.ran) == (3, had_run)
        else:
            endings.add("not sent")
            assert (again.code, had_run, agent.ran) == (0, [], ["a.txt"]), again.output
        assert project.read("painted") == "x"
    assert endings == {"not sent", "in doubt, and it had run", "in doubt, and it had not run"}


def test_only_resend_sends_an_answer_that_may_have_been_sent(project, agent):
    [waits] = agent.park("delete a.txt")
    agent.on_answer = lambda request: request.reply(b"", status=502)
    assert agent.resume("--approve", waits).code == 3
    assert "may have been sent" in project.signoff("pending", ".").out
    project.write("no.yaml", {"policy": [{"do": "reject"}]})
    changed_mind = (["--resend", "--policy", "no.yaml"], ["--resend", "--reject", waits])
    for flags in (["--auto", "approve"], ["-m", "hello"], *changed_mind):
        assert (agent.resume(*flags).code != 0, len(agent.requests)) == (True, 2)
    assert (agent.resume("--resend", "--log", "log").code, agent.ran) == (0, ["a.txt"])
    assert '"status":"approved"' in project.read("log")
    assert (agent.resume("--resend", "-m", "hello").code, agent.ran) == (0, ["a.txt"])


def test_the_second_of_two_resumes_is_told_who_has_it(project, agent):
    [waits] = agent.park("delete a.txt")
    arrived, may_end = threading.Event(), threading.Event()

    def slowly(request):
        arrived.set()
        may_end.wait(60)
        request.reply(run(returns("OK", "a.txt")))

    agent.on_answer = slowly
    with project.started("resume", "p.json", "--approve", waits) as first:
        assert arrived.wait(60)
        second = agent.resume("--approve", waits)
        may_end.set()
        assert first.wait(60) == 0
    assert (second.code, f"process {first.pid}" in second.err) == (2, True)
    assert len(agent.requests) == 2
