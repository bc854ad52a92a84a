"""`make bench`: the audit of one approval, against an agent that takes 0.5 s for each run."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.audit.test_jobs import Agent, assert_only_cancel_is_a_fault, audit
from tests.support.command import Project

SECONDS_PER_RUN = 0.5


class SlowAgent(Agent):
    runs = ()

    def think(self, request, number, is_new):
        with self.lock:
            self.runs += (number,)
        time.sleep(SECONDS_PER_RUN)


def main():
    print("| `--jobs` | Whole command | Sum of its runs |\n|---|---|---|")
    for jobs in (1, 8, 16):
        with TemporaryDirectory() as folder:
            agent, started = SlowAgent(), time.perf_counter()
            outcome = audit(Project(Path(folder)), agent, "--jobs", jobs)
            seconds = time.perf_counter() - started
        assert_only_cancel_is_a_fault(outcome)
        print(f"| {jobs} | {seconds:.1f} s | {len(agent.runs) * SECONDS_PER_RUN:.1f} s |")


if __name__ == "__main__":
    main()
