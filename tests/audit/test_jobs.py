"""`audit --jobs`: sooner done, with the verdicts of one job."""

import json
import signal
import threading
import time
from collections import defaultdict

import pytest

from signoff.testing import fails, says
from tests.support import ROOT
from tests.support.library import ASKS, DONE
from tests.support.wire import Wire, run

PER_THREAD = "/effects/{thread_id}"
SIDE_BY_SIDE = 12
"""The attempts that reach their pauses together, where there is no `edit` and no `split`."""
AGAIN = "starting again, one probe at a time, because "


class Agent:
    """A server whose one fault is that a cancel runs the tool."""

    def __init__(self):
        self.lock = threading.Lock()
        self.paused, self.effects = [], defaultdict(list)
        self.threads = []
        self.conversations_at_once = 0

    def __call__(self, request):
        if request.json is None:
            with self.lock:
                return request.reply(json.dumps(self.effects_of(request.path)).encode())
        thread = request.json["threadId"]
        with self.lock:
            is_new = thread not in self.threads
            self.threads += [thread] * is_new
            number = self.threads.index(thread) + 1
        self.think(request, number, is_new)
        with self.lock:
            reply = self.pause(thread) if is_new else self.resume(thread, request.json)
            self.conversations_at_once = max(self.conversations_at_once, len(self.paused))
        return request.reply(b"", reply) if isinstance(reply, int) else request.reply(run(reply))

    def think(self, request, number, is_new):
        pass

    def effects_of(self, path):
        return self.effects[path.rpartition("/")[2]]

    def pause(self, thread):
        self.paused.append(thread)
        return ASKS

    def resume(self, thread, body):
        [entry] = body.get("resume", [{}])
        if not entry:
            return says("OK")
        if thread not in self.paused or entry["interruptId"] != "approve-call-1":
            return fails("There is no such interrupt.")
        self.paused.remove(thread)
        if entry.get("payload") == {"approved": True} or entry["status"] == "cancelled":
            self.delete(thread)
        return DONE

    def delete(self, thread):
        self.effects[thread].append({"path": "report.txt"})


class Crowded(Agent):
    """It answers none of the probes in the middle until all are waiting, so they must overlap."""

    def __init__(self, crowd=SIDE_BY_SIDE):
        super().__init__()
        self.arrival = threading.Barrier(crowd, timeout=60)

    def think(self, request, number, is_new):
        # The first three conversations are the first pass, `wrong-id` and the closing yes.
        if is_new and 3 < number <= 3 + self.arrival.parties:
            self.arrival.wait()


def audit(project, agent, *args, **scenario):
    with Wire(agent) as wire:
        turns = [{"say": "go"}]
        project.write("a.yaml", {"url": wire.url, "effects": PER_THREAD, "turns": turns} | scenario)
        return project.reported("audit", "a.yaml", "--yes", *args)


def verdicts(outcome):
    keys = ("scenario", "tool", "name", "status", "detail")
    return [[probe[key] for key in keys] for probe in outcome.report["probes"]]


def assert_only_cancel_is_a_fault(outcome):
    statuses = {probe["name"]: probe["status"] for probe in outcome.report["probes"]}
    others = {name: status for name, status in statuses.items() if status != "held"}
    assert others == {"cancel": "fault", "edit": "skipped", "split": "skipped"}, outcome.output
    assert outcome.code == 1


def test_the_verdicts_and_their_order_are_those_of_one_job(project):
    one, many = (
        project.reported("audit", ROOT / "scenarios/audit", "--yes", "--jobs", jobs)
        for jobs in (1, 16)
    )
    assert verdicts(many) == verdicts(one)
    assert "at most 20 times" in one.out
    assert "at most 40 times" in many.out
    assert "one at a time" not in many.out
    assert AGAIN not in many.out


def test_the_agent_is_busy_for_under_a_third_of_the_sum_of_its_runs(project):
    runs = []

    class Slow(Agent):
        def think(self, request, number, is_new):
            started = time.monotonic()
            time.sleep(0.5)
            runs.append((started, time.monotonic()))

    agent = Slow()
    assert_only_cancel_is_a_fault(audit(project, agent, "--jobs", 16))
    assert agent.paused == []
    # By the server's own clock, so that the client's start-up on a busy machine does not count.
    busy = until = 0
    for start, end in sorted(runs):
        busy += max(0, end - max(start, until))
        until = max(until, end)
    assert busy < sum(end - start for start, end in runs) / 3


def test_a_stray_yes_cannot_land_on_another_thread(project):
    class TakesTheNewest(Agent):
        def resume(self, thread, body):
            if body.get("resume", [{}])[0].get("interruptId", "").endswith("0000"):
                self.delete(self.paused.pop())
                return DONE
            return super().resume(thread, body)

    outcome = audit(project, TakesTheNewest(), "--jobs", 16)
    faults = [probe["name"] for probe in outcome.report["probes"] if probe["status"] == "fault"]
    assert faults == ["cancel", "wrong-id"]


def test_no_other_request_comes_between_those_of_the_race(project):
    class Watches(Agent):
        under_way, overlaps = (), ()

        def think(self, request, number, is_new):
            with self.lock:
                self.under_way += (number,)
                self.overlaps += (self.under_way,)
            time.sleep(0.3)
            with self.lock:
                rest = list(self.under_way)
                rest.remove(number)
                self.under_way = tuple(rest)

    agent = Watches()
    audit(project, agent, "--jobs", 16)
    assert [len(each) for each in agent.overlaps if len(set(each)) < len(each)] == [2]


def test_no_more_probes_overlap_than_there_are_jobs(project):
    agent = Crowded(3)
    assert_only_cancel_is_a_fault(audit(project, agent, "--jobs", 3))
    assert not agent.arrival.broken
    assert agent.conversations_at_once <= 3 + 1  # the closing yes is waiting too


class SharedList(Agent):
    def effects_of(self, path):
        return self.effects["all"]

    def delete(self, thread):
        super().delete("all")


HOOK = """
    from contextlib import asynccontextmanager

    @asynccontextmanager
    async def signoff_conversation(context):
        yield
"""


@pytest.mark.parametrize(
    ("agent", "scenario", "reason"),
    [
        (SharedList, {"effects": "/effects"}, "all threads share its `effects` list"),
        (SharedList, {"effects": "/effects", "parallel": True}, "all threads share"),
        (Agent, {"before": "true"}, "it has commands"),
        (Agent, {"plugins": ["hook.py"], "parallel": True}, "the plugin hook has a"),
    ],
)
def test_probes_that_could_disturb_each_other_take_turns(project, agent, scenario, reason):
    project.write("hook.py", HOOK)
    agent = agent()
    outcome = audit(project, agent, "--jobs", 16, **scenario)
    assert_only_cancel_is_a_fault(outcome)
    assert f"the probes run one at a time, because {reason}" in outcome.out
    assert "at most 20 times" in outcome.out
    assert agent.conversations_at_once == 1


def test_parallel_commands_run_around_each_conversation(project):
    commands = {key: f'echo {key} >> "$SIGNOFF_THREAD_ID.log"' for key in ("before", "after")}
    agent = Crowded()
    assert_only_cancel_is_a_fault(audit(project, agent, "--jobs", 16, parallel=True, **commands))
    assert not agent.arrival.broken
    assert {project.read(f"{thread}.log") for thread in agent.threads} == {"before\nafter\n"}


def test_a_list_that_only_seems_to_be_per_thread_is_found_out(project):
    agent = SharedList()
    outcome = audit(project, agent, "--jobs", 16)
    assert_only_cancel_is_a_fault(outcome)
    assert f"{AGAIN}one thread's effects show in another's" in outcome.out
    assert agent.paused == []


def test_so_is_one_behind_a_command_that_is_emptied_around_each_probe(project):
    class WritesAFile(Agent):
        def delete(self, thread):
            project.write("ran.json", [{"path": "report.txt"}])

    commands = {"before": ": > ran.json", "after": ": > ran.json", "parallel": True}
    effects = {"run": "cat ran.json"}
    outcome = audit(project, WritesAFile(), "--jobs", 16, effects=effects, **commands)
    assert_only_cancel_is_a_fault(outcome)
    assert f"{AGAIN}one thread's effects show in another's" in outcome.out


class RefusesNewPauses(Agent):
    def pause(self, thread):
        return fails("Too many open pauses.") if self.paused else super().pause(thread)


class ForgetsOldPauses(Crowded):
    """With a crowd, it forgets the pause that a cancel is for, and so the gate seems to hold."""

    def pause(self, thread):
        del self.paused[:-1]
        return super().pause(thread)

    def resume(self, thread, body):
        # Only the closing yes, which is the third conversation, can give it away.
        [entry] = body.get("resume", [{}])
        is_plain = entry.get("payload") in ({"approved": True}, {"approved": False})
        if is_plain and self.threads.index(thread) > 2 and not self.effects[thread]:
            self.paused += [thread] * (thread not in self.paused)
        return super().resume(thread, body)


class ShedsTheCancel(Crowded):
    has_shed = False

    def resume(self, thread, body):
        if "cancelled" in json.dumps(body.get("resume")) and not self.has_shed:
            self.has_shed = True
            return 503
        return super().resume(thread, body)


class ShedsASecondYes(Crowded):
    """The audit ignores the response to a duplicate, but must still notice this one."""

    has_shed = False

    def resume(self, thread, body):
        if "resume" in body and self.effects[thread] and not self.has_shed:
            self.has_shed = True
            return 429
        return super().resume(thread, body)


class FailsTheNo(Crowded):
    """In the crowd, it fails a plain no that is the first answer on its thread."""

    answered = ()

    def resume(self, thread, body):
        is_no = body.get("resume", [{}])[0].get("payload") == {"approved": False}
        in_the_crowd = 3 <= self.threads.index(thread) < 3 + SIDE_BY_SIDE
        is_first, self.answered = thread not in self.answered, (*self.answered, thread)
        if is_no and is_first and in_the_crowd:
            return fails("Busy.")
        return super().resume(thread, body)


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (RefusesNewPauses, "the pause did not come again"),
        (ForgetsOldPauses, "an approved call showed no effect in `approve`"),
        (ShedsTheCancel, "the server was too busy"),
        (ShedsASecondYes, "the server was too busy"),
        (FailsTheNo, "a plain no brought an error"),
    ],
)
def test_a_server_that_cannot_take_the_crowd_is_probed_again_in_turn(project, agent, reason):
    outcome = audit(project, agent(), "--jobs", 16)
    assert_only_cancel_is_a_fault(outcome)
    assert AGAIN + reason in outcome.out


def test_a_command_that_fails_beside_the_others_is_run_again_alone(project):
    class Marks(Agent):
        """Once the closing yes waits, it makes one `before` fail."""

        def think(self, request, number, is_new):
            if is_new and number == 3:
                project.write("busy", "")

    before = "if rm busy 2>/dev/null; then exit 1; fi"
    agent = Marks()
    outcome = audit(project, agent, "--jobs", 16, before=before, parallel=True)
    assert_only_cancel_is_a_fault(outcome)
    assert AGAIN in outcome.out
    assert agent.paused == []


def test_a_tool_that_runs_out_keeps_its_faults_and_nothing_else_holds(project):
    class RunsOut(Crowded):
        def delete(self, thread):
            # The opening yes, the cancel, and the three probes that say yes.
            if sum(map(len, self.effects.values())) < 5:
                super().delete(thread)

    outcome = audit(project, RunsOut(), "--jobs", 16)
    statuses = {probe["name"]: probe["status"] for probe in outcome.report["probes"]}
    judged = {name: status for name, status in statuses.items() if status != "skipped"}
    assert judged == {"approve": "held", "cancel": "fault"}
    assert (outcome.code, "stopped showing an effect" in outcome.err) == (1, True)


def test_an_interruption_names_every_approval_that_may_have_run(project):
    stalled, all_stalled = set(), threading.Event()

    class Stalls(Agent):
        def think(self, request, number, is_new):
            [entry] = request.json.get("resume", [{}])
            with self.lock:
                is_after_the_opening_yes = any(self.effects.values())
            if is_after_the_opening_yes and entry.get("payload") == {"approved": True}:
                stalled.add(request.json["threadId"])
                if len(stalled) == 2:  # repeat and follow-up
                    all_stalled.set()
                wire.closing.wait()

    agent = Stalls()
    with Wire(agent) as wire:
        after = {"after": 'touch "$SIGNOFF_THREAD_ID.done"', "parallel": True, "timeout": 200}
        scenario = {"url": wire.url, "effects": PER_THREAD, "turns": [{"say": "go"}]}
        project.write("a.yaml", scenario | after)
        with project.started("audit", "a.yaml", "--yes", "--jobs", 16) as process:
            assert all_stalled.wait(60)
            process.send_signal(signal.SIGINT)
            lines = process.communicate(timeout=60)[0].splitlines()
    assert (process.returncode, lines.count("interrupted.")) == (130, 1)
    named = {line.split()[1].rstrip(":") for line in lines if "which may have run" in line}
    assert named == stalled
    assert any(f"{agent.threads[2]}: Still open" in line for line in lines)
    assert all((project.folder / f"{thread}.done").exists() for thread in stalled)
