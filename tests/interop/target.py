"""A real server in one of its modes, and how to start it."""

import json
import re
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import httpx

from tests.support.command import BIN, free_port

AGENTS = Path(__file__).parent / "agents"


@dataclass(frozen=True)
class Target:
    label: str
    command: str
    """The server's file without `_server` and its suffix, then its arguments."""
    package: str
    path: str = ""
    agent: str | None = None
    dialect: object = None
    names_the_tool: bool = True
    reviews_a_batch: bool = False
    """Whether one pause covers all the calls of a reply, with their arguments as a list."""
    refuses: dict = field(default_factory=dict)
    """The cases that signoff must refuse, each with words from the cause."""
    fails: dict = field(default_factory=dict)
    """The same, where the server itself goes wrong and signoff has refused nothing."""
    faults: frozenset = frozenset()
    """What the audit must find. A `race` depends on timing, so it is allowed but not required."""
    has_gate: bool = True
    colour: object = None
    """The answer to its input request; None if the server has none."""
    untested: dict = field(default_factory=dict)
    """The cases and tests that this server cannot be put through, each with the reason."""

    @property
    def script(self):
        [script] = AGENTS.glob(f"{self.command.split()[0]}_server.*")
        return script

    @property
    def version(self):
        if self.script.suffix == ".mjs":
            pins = json.loads(self.script.with_name("package.json").read_text())["dependencies"]
            return f"{self.package} {pins[self.package]}"
        pinned = re.search(rf'"{self.package}(?:\[.*\])?==(.+?)"', self.script.read_text())
        return f"{self.package} {pinned[1]}"

    def settings(self, url):
        """A scenario's keys for the server at this address."""
        keys = {"url": url + self.path, "agent": self.agent, "dialect": self.dialect}
        return {key: value for key, value in keys.items() if value}

    def _interpreter(self):
        if self.script.suffix == ".mjs":
            return "node"
        uv = BIN / "uv"
        subprocess.run([uv, "sync", "--quiet", "--script", self.script], check=True)
        found = subprocess.check_output([uv, "python", "find", "--script", self.script], text=True)
        return found.strip()

    @contextmanager
    def running(self):
        url = f"http://127.0.0.1:{(port := free_port())}"
        command = [self._interpreter(), self.script, "--port", str(port), *self.command.split()[1:]]
        with TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
            try:
                _wait_until_up(url, server, log)
                yield url
            finally:
                server.kill()


def effects(url):
    return [entry["path"] for entry in httpx.get(f"{url}/effects", trust_env=False).json()]


def _wait_until_up(url, server, log):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            return effects(url)
        time.sleep(0.1)
    log.seek(0)
    raise AssertionError(log.read().decode())
