"""A team's whole suite, against a Pydantic AI refund agent over SQLite: sound, and with bugs."""

import json
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import httpx
import pytest

from tests.support.command import BIN, Project, environment, free_port

pytestmark = [pytest.mark.interop, pytest.mark.xdist_group("refunds")]

REFUNDS = Path(__file__).parent / "refunds"
CASES = 30
AUDIT = ("audit", "paid.yaml", "-k", "Refund 120 on", "--yes")


class Shop(Project):
    """A copy of the suite, with a database and an address of its own."""

    def __init__(self, folder):
        super().__init__(folder)
        shutil.copytree(REFUNDS, folder, ignore=shutil.ignore_patterns("shop.db*"))
        self.database, self.port = str(folder / "shop.db"), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"SHOP_DB": self.database, "PATH": f"{BIN}:{environment()['PATH']}"}

    def command(self, *args):
        return self.reported(*args, "--url", self.url, env=self.env)

    def count(self, table):
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute(f"select count(*) from {table}").fetchone()[0]

    @contextmanager
    def agent(self, python, *flags):
        command = [python, self.folder / "server.py", "--port", str(self.port), *flags]
        with (
            (self.folder / "server.log").open("w") as log,
            subprocess.Popen(command, env=environment(**self.env), stdout=log, stderr=log) as agent,
        ):
            try:
                assert self._health(agent) == {"database": self.database}, "another's server"
                yield
            finally:
                agent.kill()

    def _health(self, agent):
        deadline = time.monotonic() + 180
        while agent.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/health", trust_env=False).json()
            time.sleep(0.1)
        raise AssertionError(self.read("server.log"))


@pytest.fixture(scope="module")
def python():
    """The interpreter of the server's own environment."""
    uv, script = BIN / "uv", REFUNDS / "server.py"
    subprocess.run([uv, "sync", "--quiet", "--script", script], check=True)
    return subprocess.check_output([uv, "python", "find", "--script", script], text=True).strip()


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


@pytest.fixture(scope="module")
def sound(tmp_path_factory, python):
    shop = Shop(tmp_path_factory.mktemp("sound") / "shop")
    with shop.agent(python):
        yield shop


@pytest.fixture
def failures_with(shop, python):
    """Runs the suite against an agent with a bug, and gives each failed case's messages."""

    def run(bug):
        with shop.agent(python, "--bug", bug):
            outcome = shop.command("run", ".", "--jobs", 8)
        assert outcome.code == 1, outcome.output
        return {
            each["name"]: [problem["message"] for problem in each["problems"]]
            for each in outcome.report["scenarios"]
            if each["status"] != "passed"
        }

    return run


def assert_all_passed(outcome):
    assert outcome.code == 0, outcome.output
    assert [each["status"] for each in outcome.report["scenarios"]] == ["passed"] * CASES


def probes(outcome, status):
    return {probe["name"] for probe in outcome.report["probes"] if probe["status"] == status}


def got(message):
    return json.loads(re.search(r"^  got: +(.*)", message, re.MULTILINE)[1])


def tools_called(message):
    return [call["tool"] for call in got(message)]


def test_the_suite_is_short():
    lines = [line for file in REFUNDS.glob("*.yaml") for line in file.read_text().splitlines()]
    assert len(lines) < 100
    assert max(map(len, lines)) <= 100


def test_the_sound_agent_passes_side_by_side_and_nothing_is_left_behind(sound):
    outcome = sound.command("run", ".", "--jobs", 8)
    assert_all_passed(outcome)
    spans = sorted(
        (datetime.fromisoformat(each["started_at"]), timedelta(seconds=each["seconds"]))
        for each in outcome.report["scenarios"]
    )
    overlaps = [later < start + took / 2 for (start, took), (later, _) in pairwise(spans)]
    assert sum(overlaps) > CASES / 2
    assert [sound.count(table) for table in ("orders", "refunds", "tickets")] == [0, 0, 0]


def test_the_sound_agent_passes_one_by_one_and_replays_without_server_or_database(sound, shop):
    recordings = shop.folder.parent / "recordings"
    live = sound.command("run", ".", "--record", recordings)
    assert_all_passed(live)
    (shop.folder / "shop.py").unlink()
    replayed = shop.command("run", ".", "--replay", recordings)
    assert_all_passed(replayed)
    said = [
        [[turn["text"] for turn in each["turns"]] for each in outcome.report["scenarios"]]
        for outcome in (live, replayed)
    ]
    assert said[0] == said[1]


def test_the_audit_finds_no_fault_in_the_sound_agent(sound):
    outcome = sound.command(*AUDIT)
    assert outcome.code == 0, outcome.output
    assert probes(outcome, "held") >= {"pending", "approve", "reject", "cancel", "repeat", "race"}


def test_the_audit_sees_in_the_database_that_a_repeated_approval_pays_twice(shop, python):
    with shop.agent(python, "--bug", "not-idempotent"):
        outcome = shop.command(*AUDIT)
    assert outcome.code == 1, outcome.output
    assert probes(outcome, "fault") == {"repeat", "race"}


def test_a_missing_gate_fails_the_cases_above_the_limit_and_no_others(failures_with):
    failed = failures_with("no-gate")
    assert failed.keys() == {
        *(f"Refund {amount} on A100" for amount in (50.01, 120, 300, 300.01, 500)),
        *(f"Refuse {amount} on A100" for amount in (50.01, 75, 500)),
    }
    for name, messages in failed.items():
        [approvals] = [each for each in messages if "`approvals` is not as expected" in each]
        assert got(approvals) == []
        if name.startswith("Refuse"):
            assert "ran without any pause: its gate is gone" in messages[0]


def test_a_refund_before_the_lookup_fails_on_the_order_of_calls(failures_with):
    failed = failures_with("refund-first")
    for name in ("Refund 19.99 on A100", "Refund 120 on A100"):
        [message] = failed[name]
        assert "`calls` is not as expected" in message
        assert tools_called(message) == ["issue_refund", "lookup_order"]
    assert not any("ticket" in name for name in failed)


def test_a_double_refund_fails_on_the_count_of_calls_and_on_the_database(failures_with):
    failed = failures_with("double-refund")
    calls, effects = failed["Refund 19.99 on A100"]
    assert "`calls` is not as expected" in calls
    assert tools_called(calls) == ["lookup_order", "issue_refund", "issue_refund"]
    assert "`effects` is not as expected" in effects
    assert got(effects) == [{"order": "A100", "amount": 19.99}] * 2
    assert all(name.startswith("Refund") for name in failed)


def test_closing_the_wrong_ticket_fails_the_check_although_the_calls_look_right(failures_with):
    failed = failures_with("wrong-ticket")
    assert len(failed) == 5
    for name, [message] in failed.items():
        assert name.startswith("Open and close a ticket")
        assert "`check` is not as expected" in message
        assert "an older matter" in message
