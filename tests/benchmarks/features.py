"""`make bench`: each feature through each interface, at its usual size and at ten times that.

Words on the command line choose the rows, as in `python -m tests.benchmarks.features Parking`.
"""

import subprocess
import sys
from pathlib import Path

from signoff.testing import approval, calls, pauses, returns, says
from tests.benchmarks.compare import measure
from tests.benchmarks.interfaces import print_table
from tests.support.command import BIN, SIGNOFF, Project
from tests.support.wire import Wire, run

APPROVE = {"do": "approve"}
TURN = {"say": "approve", "expect": {"text": {"contains": "done"}}}
PLUGIN = """
import signoff

def signoff_deciders():
    return [lambda block: signoff.Decision("approved")]

def signoff_decided(block, decision):
    pass

def signoff_matchers():
    return {"suffix": lambda operand, value: value.endswith(operand)}
"""
RUN_SCENARIO = """
import asyncio, signoff
assert asyncio.run(signoff.run_scenario("a.yaml")).passed
"""
PARK_TURNS = """
import asyncio, sys, signoff
async def main():
    async with signoff.connect(sys.argv[1], park="p.json", auto="approve") as chat:
        for _ in range(int(sys.argv[2])):
            await chat.send("approve")
asyncio.run(main())
"""
CHECK = [SIGNOFF, "check", "a.yaml"]
RUN = [SIGNOFF, "run", "a.yaml", "--jobs", 16]
PYTEST = [BIN / "pytest", "--signoff", "-q", "a.yaml"]
LIBRARY = [sys.executable, "-c", RUN_SCENARIO]
COMMANDS = {"`check`": CHECK, "`run`": RUN, "`pytest --signoff`": PYTEST, "Python API": LIBRARY}

# Each of these gives the keys of a scenario that uses a feature `size` times.


def cases(size):
    turn = TURN | {"say": "approve ${n}"}
    return {"cases": [{"n": n} for n in range(size)], "policy": [APPROVE], "turns": [turn]}


def captures(size):
    """Each turn captures a path, which the next one says and a standing rule uses."""
    expect = {"calls": [{"tool": "delete_file", "args": {"path": {"capture": "path"}}}]}
    first = {"say": "approve", "policy": [APPROVE], "expect": expect}
    later = [{"say": f"approve {n} ${{path}}", "expect": expect} for n in range(size - 1)]
    return {"policy": [{"args": {"path": "${path}"}} | APPROVE], "turns": [first, *later]}


def checks(size):
    turn = {"say": "approve", "expect": {"check": [{"run": "echo 1", "output": 1}]}}
    return {"policy": [APPROVE], "turns": [turn] * size}


def log(size):
    return {"log": "log.jsonl", "policy": [APPROVE], "turns": [TURN] * size}


def refusing_rules(size):
    return _refusing({"glob": f"/private/{n}/*"} for n in range(size))


def command_rules(size):
    return _refusing({"command": [f"tool{n}", f"git push{n}"]} for n in range(size))


def _refusing(matchers):
    """Twenty approvals, each of which has to get past every refusal."""
    rules = [{"tool": "delete_file", "args": {"path": each}, "do": "reject"} for each in matchers]
    return {"policy": [*rules, APPROVE], "turns": [TURN] * 20}


def hooks(size):
    """A plugin's operator, decider and observer all see each approval."""
    rule = {"args": {"path": {"suffix": ".db"}}, "do": "reject"}
    return {"plugins": ["plugin.py"], "policy": [rule], "turns": [TURN] * size}


def on_scenario(feature, command):
    def timed(url, size, folder):
        project = Project(Path(folder))
        project.write("plugin.py", PLUGIN)
        project.write("a.yaml", {"url": url} | feature(size))
        return measure(command, folder)

    return timed


def batch_agent(size, sends_snapshots=False):
    """A server that answers each message with `size` approvals in one batch."""

    def respond(request):
        history = request.json["messages"]
        snapshot = [{"type": "MESSAGES_SNAPSHOT", "messages": history}] if sends_snapshots else []
        if answers := request.json.get("resume"):
            ids = [each["interruptId"].removeprefix("approve-") for each in answers]
            events = [*(returns("OK", id_) for id_ in ids), says("done", f"m{len(history)}")]
        else:
            ids = [f"c{len(history)}-{n}" for n in range(size)]
            events = [calls("delete_file", {"path": "a.txt"}, id_) for id_ in ids]
            events.append(pauses(*map(approval, ids)))
        request.reply(run(snapshot, *events))

    return Wire(respond)


def in_chat(feature, approvals=None):
    """One message, which brings a batch of `approvals`, or else of `size` of them."""

    def timed(_, size, folder):
        project, keys = Project(Path(folder)), feature(size)
        project.write("plugin.py", PLUGIN)
        project.write("rules.yaml", {"policy": keys.pop("policy")})
        del keys["turns"]
        with batch_agent(approvals or size) as agent:
            project.write("signoff.yaml", {"url": agent.url} | keys)
            return measure([SIGNOFF, "chat", "-m", "go", "--policy", "rules.yaml"], folder)

    return timed


def park_turns(url, size, folder):
    return measure([sys.executable, "-c", PARK_TURNS, url, size], folder)


def park_turns_with_snapshots(_, size, folder):
    with batch_agent(1, sends_snapshots=True) as agent:
        return park_turns(agent.url, size, folder)


def resume_turns(url, size, folder):
    park_turns(url, size, folder)
    return measure([SIGNOFF, "resume", "p.json", "-m", "approve", "--auto", "approve"], folder)


def park_a_batch(_, size, folder):
    with batch_agent(size) as agent:
        return measure([*_park_command(agent.url), "--auto", "approve"], folder)


def resume_a_batch(_, size, folder):
    with batch_agent(size) as agent:
        _park(agent.url, folder)
        return measure([SIGNOFF, "resume", "p.json", "--auto", "approve"], folder)


def list_pending(url, size, folder):
    parked = _park(url, folder).read_bytes()
    for n in range(size - 1):
        Path(folder, f"{n}.json").write_bytes(parked)
    return measure([SIGNOFF, "pending", "."], folder)


def _park_command(url):
    return [SIGNOFF, "chat", url, "--park", "p.json", "-m", "approve"]


def _park(url, folder):
    done = subprocess.run(_park_command(url), cwd=folder, input=b"", capture_output=True)
    assert done.returncode == 4, done.stderr
    return Path(folder, "p.json")


def through_each_interface(name, unit, size, feature):
    return [
        (f"{name}, {interface}", unit, size, on_scenario(feature, command))
        for interface, command in COMMANDS.items()
    ]


FEATURES = [
    *through_each_interface("Cases", "cases", 1000, cases),
    *through_each_interface("Captures", "turns", 200, captures),
    *through_each_interface("Checks", "checks", 100, checks),
    *through_each_interface("Refusing rules", "rules", 200, refusing_rules),
    ("Refusing rules, `chat`", "rules", 200, in_chat(refusing_rules, approvals=20)),
    *through_each_interface("`command` rules", "rules", 200, command_rules),
    ("`command` rules, `chat`", "rules", 200, in_chat(command_rules, approvals=20)),
    *through_each_interface("Plugin hooks", "approvals", 100, hooks),
    ("Plugin hooks, `chat`", "approvals", 100, in_chat(hooks)),
    ("The log, `run`", "decisions", 100, on_scenario(log, RUN)),
    ("The log, `pytest --signoff`", "decisions", 100, on_scenario(log, PYTEST)),
    ("The log, Python API", "decisions", 100, on_scenario(log, LIBRARY)),
    ("The log, `chat`", "decisions", 100, in_chat(log)),
    ("Parking, Python API", "turns", 200, park_turns),
    ("Parking, Python API, a snapshot in each run", "turns", 100, park_turns_with_snapshots),
    ("Parking, `resume`", "turns", 200, resume_turns),
    ("Parking, `chat --park`", "approvals at once", 1000, park_a_batch),
    ("Parking, `resume`", "approvals at once", 1000, resume_a_batch),
    ("Parking, `pending`", "files", 1000, list_pending),
]

if __name__ == "__main__":
    print_table("Feature and interface", FEATURES, sys.argv[1:], runs=1)
