"""`make bench`: everything else that users call, at one size and at ten times that."""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from signoff.testing import calls, returns, says
from tests.benchmarks.compare import Work, load_agent, measure
from tests.support.command import BIN, SIGNOFF, Project
from tests.support.terminal import Terminal
from tests.support.wire import Wire, run

RUNS = 3
LIBRARY = """
import asyncio, sys, signoff
async def main():
    async with signoff.connect(sys.argv[1]) as chat:
        async for block in chat.stream(sys.argv[2]):
            async for piece in block:
                pass
asyncio.run(main())
"""
PROSE = (
    "## Step {n}\n\nSome **bold** words, a `name` and [a link](http://localhost/{n}), in a "
    "sentence that is long enough to wrap.\n\n"
    "- one item\n- another item\n\n```python\nx = {n}\n```\n\n"
)


def on_files(say, *args, program=SIGNOFF, many=False, prepare=()):
    """A command on scenario files: `size` of them, or one that says `say size`."""

    def timed(url, size, folder):
        Work("", 0, say if many else f"{say} {size}", conversations=size if many else 1).write(
            folder
        )
        Project(Path(folder)).write("signoff.yaml", {"url": url, "policy": [{"do": "approve"}]})
        if prepare:
            measure([SIGNOFF, *prepare], folder)
        return measure([program, *args], folder)

    return timed


def on_stream(events, command=("chat", "-m", "go"), **keys):
    """A command against a server that answers with `events(size)`."""

    def timed(_, size, folder):
        with Wire(run(events(size))) as wire:
            Project(Path(folder)).write("signoff.yaml", {"url": wire.url, **keys})
            Project(Path(folder)).write("a.yaml", {"turns": [{"say": "go"}]})
            return measure([SIGNOFF, *command], folder)

    return timed


def markdown(deltas):
    return says("".join(PROSE.format(n=n) for n in range(deltas // 30)))


def snapshot(megabytes):
    rows = [{"id": n, "title": f"row {n}", "body": "x" * 60} for n in range(megabytes * 10_000)]
    return [{"type": "STATE_SNAPSHOT", "snapshot": {"rows": rows}}]


def many_calls(count):
    pairs = (
        calls("t", {"pin": f"p{n:07}"}, f"c{n}") + returns("ok", f"c{n}") for n in range(count)
    )
    return [event for pair in pairs for event in pair]


def chat_at_a_terminal(_, size, folder):
    with Wire(run(markdown(size))) as wire:
        started = time.perf_counter()
        with Terminal(folder, "chat", wire.url, "-m", "go", emulate=False) as terminal:
            assert terminal.exit_code() == 0
        return time.perf_counter() - started, None


def serve(url, size, folder):
    on_files("tokens", "run", ".", "--record", "tapes")(url, size, folder)
    message = {"id": "u", "role": "user", "content": f"tokens {size}"}
    started = time.perf_counter()
    with Project(Path(folder)).serving("tapes") as served:
        request = {"threadId": "t", "runId": "r", "messages": [message]}
        assert "done" in httpx.post(served, json=request, timeout=60, trust_env=False).text
        return time.perf_counter() - started, None


def library(url, size, _):
    return measure([sys.executable, "-c", LIBRARY, url, f"tokens {size}"])


SUITE, RECORD = ("run", ".", "--jobs", 16), ("run", ".", "--record", "tapes")
INTERFACES = [
    ("`check`", "files", 1000, on_files("approve", "check", ".", many=True)),
    ("`run`", "scenarios", 1000, on_files("approve", *SUITE, many=True)),
    ("`run --json`", "scenarios", 1000, on_files("approve", *SUITE, "--json", "r", many=True)),
    ("`run --junit`", "scenarios", 1000, on_files("approve", *SUITE, "--junit", "r", many=True)),
    ("`run --html`", "scenarios", 1000, on_files("approve", *SUITE, "--html", "r", many=True)),
    ("`run`, streamed arguments", "deltas", 200_000, on_files("args", "run", ".")),
    ("`run`, a state snapshot", "MB", 10, on_stream(snapshot, ("run", "."))),
    ("`run`, calls in one turn", "calls", 10_000, on_stream(many_calls, ("run", "."))),
    ("`run` with `redact`", "calls", 10_000, on_stream(many_calls, RECORD, redact=["pin"])),
    ("`run --record`", "deltas", 200_000, on_files("tokens", *RECORD)),
    (
        "`run --replay`",
        "deltas",
        200_000,
        on_files("tokens", "run", ".", "--replay", "tapes", prepare=RECORD),
    ),
    ("`serve`, start and one reply", "deltas", 200_000, serve),
    ("`chat`, Markdown at a terminal", "deltas", 50_000, chat_at_a_terminal),
    ("`chat -m`, Markdown in a pipe", "deltas", 50_000, on_stream(markdown)),
    (
        "`pytest --signoff --collect-only`",
        "files",
        1000,
        on_files("approve", "--signoff", "--co", "-q", program=BIN / "pytest", many=True),
    ),
    (
        "`pytest --signoff`",
        "files",
        1000,
        on_files("approve", "--signoff", "-q", program=BIN / "pytest", many=True),
    ),
    ("Python API", "deltas", 200_000, library),
]


def cell(timed, url, size, runs):
    samples = []
    for _ in range(runs):
        with TemporaryDirectory() as folder:
            samples.append(timed(url, size, folder))
    seconds, mib = median(sample[0] for sample in samples), samples[-1][1]
    return f"{seconds:.2f} s" + (f", {mib:.0f} MiB" if mib else "")


def print_table(heading, rows, words, runs=RUNS):
    """Time each row whose label has all the words, at its size and at a tenth of that."""
    print(f"| {heading} | Size | A tenth of that | That size |\n|---|---|---|---|")
    with load_agent() as url:
        for label, unit, size, timed in rows:
            if all(word in label for word in words):
                cells = (cell(timed, url, each, runs) for each in (size // 10, size))
                print(f"| {label} | {size:,} {unit} | {' | '.join(cells)} |", flush=True)


def main(words):
    print(f"`--help`: {median(measure([SIGNOFF, '--help'])[0] for _ in range(7)):.2f} s\n")
    print_table("Interface", INTERFACES, words)


if __name__ == "__main__":
    main(sys.argv[1:])
