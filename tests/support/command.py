"""The real command, run as a user would run it."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

BIN = Path(sys.executable).parent
SIGNOFF = str(BIN / "signoff")
_AMBIENT = (
    "CI",
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
    "EDITOR",
    "VISUAL",
    "NO_COLOR",
    "COLUMNS",
)


def environment(**extra):
    return {name: value for name, value in os.environ.items() if name not in _AMBIENT} | extra


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    report: dict | None = None

    @property
    def output(self):
        return self.out + self.err

    @property
    def scenario(self):
        [scenario] = self.report["scenarios"]
        return scenario

    @property
    def kinds(self):
        return [problem["kind"] for problem in self.scenario["problems"]]

    @property
    def decisions(self):
        return [each for turn in self.scenario["turns"] for each in turn["approvals"]]


class Project:
    """A folder to write files into and run signoff in."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(
                dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content)
            )
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def signoff(self, *args, env=None, stdin="", program=SIGNOFF):
        done = subprocess.run(
            [program, *map(str, args)],
            cwd=self.folder,
            env=environment(**env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    def reported(self, *args, **options):
        outcome = self.signoff(*args, "--json", "report.json", **options)
        outcome.report = json.loads(self.read("report.json"))
        return outcome

    def run(self, scenario, *args, **options):
        self.write("scenario.yaml", scenario)
        return self.reported("run", "scenario.yaml", *args, **options)

    @contextmanager
    def started(self, *args):
        with subprocess.Popen(
            [SIGNOFF, *map(str, args)],
            cwd=self.folder,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def serving(self, *args):
        with self.started("serve", *args, "--port", 0) as server:
            yield next(word for word in server.stdout.readline().split() if "://" in word)
