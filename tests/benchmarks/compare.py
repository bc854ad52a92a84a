"""`make bench`: signoff beside the official client, whole process, in alternating runs."""

import argparse
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

from tests.support.command import SIGNOFF

HERE = Path(__file__).parent
MEAN_FLOOR = 2.5


@dataclass(frozen=True)
class Work:
    label: str
    floor: float
    say: str
    turns: int = 1
    conversations: int = 1
    jobs: int = 1

    def write(self, folder):
        turn = f"  - say: {self.say}\n    expect:\n      text: {{contains: done}}\n"
        for n in range(self.conversations):
            Path(folder, f"{n}.yaml").write_text("turns:\n" + turn * self.turns)


WORK = [
    Work("Start-up: one approval", 0.9, "approve"),
    Work("One reply of 200,000 deltas", 1.5, "tokens 200000"),
    Work("5,000 patches to a 1,000-row state", 6, "state 5000"),
    Work("200 turns, an approval in each", 3, "approve", turns=200),
    Work("1,000 scenarios, 16 jobs", 1.5, "approve", conversations=1000, jobs=16),
    Work("1,000 scenarios, 200 jobs, 200 ms per run", 1.2, "slow 200", 1, 1000, 200),
]


@contextmanager
def load_agent():
    command = [sys.executable, HERE / "load_agent.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}"
        finally:
            server.kill()


# A child's peak memory starts at its parent's, so each command is launched from a bare Python.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(child, 0)
per_mib = 1 << 20 if sys.platform == "darwin" else 1 << 10
print(time.perf_counter() - started, usage.ru_maxrss / per_mib)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(command, cwd=None):
    """Seconds and peak MiB of a command, which must succeed."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    return tuple(map(float, subprocess.check_output(launch, cwd=cwd).split()))


def compare(work, url, signoff, runs):
    with TemporaryDirectory() as folder:
        work.write(folder)
        ours = [signoff, "run", folder, "--url", url, "--auto", "approve", "--jobs", work.jobs]
        sizes = (work.turns, work.conversations, work.jobs)
        theirs = ["node", HERE / "peer.mjs", url, work.say, *sizes]
        # The first pair warms the caches of both, and of the server.
        pairs = [(measure(ours), measure(theirs)) for _ in range(runs + 1)][1:]
    return [[median(pair[who][what] for pair in pairs) for what in (0, 1)] for who in (0, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--signoff", default=SIGNOFF, help="the command to measure")
    options = parser.parse_args()
    print("| Work | signoff | Official client | Times faster | Floor | Peak MiB, ours / theirs |")
    print("|---|---|---|---|---|---|")
    ratios = []
    with load_agent() as url:
        for work in WORK:
            (ours, our_mib), (theirs, their_mib) = compare(work, url, options.signoff, options.runs)
            ratios.append(theirs / ours)
            cells = (f"{ours:.2f} s", f"{theirs:.2f} s", f"{ratios[-1]:.2f}", work.floor)
            row = " | ".join(map(str, (work.label, *cells, f"{our_mib:.0f} / {their_mib:.0f}")))
            print(f"| {row} |", flush=True)
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f} times faster (floor {MEAN_FLOOR})")


if __name__ == "__main__":
    main()
