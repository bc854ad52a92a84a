"""The audit's table of verdicts."""

import pytest

from signoff.audit.probes import PROBES
from signoff.testing import approval, calls, pauses
from tests.audit.test_audit import LEAKY, SCENARIO
from tests.support.terminal import Terminal
from tests.support.wire import Wire, run


def tables_in(text):
    """The lines of each table. The first line of each is its header."""
    paragraphs = text.split("\n\n")[1:]
    return [each.splitlines() for each in paragraphs if each.startswith("    ")]


@pytest.mark.parametrize("columns", [24, 50, 120])
def test_each_verdict_stands_under_its_probe_at_any_width(project, columns):
    with Terminal(project.folder, "audit", LEAKY, "--yes", columns=columns) as terminal:
        assert terminal.exit_code() == 1
    shown = {}
    for header, _scenario, row, *_ in tables_in(terminal.text):
        shown |= {name: row[header.index(name) :].split()[0] for name in header.split()}
    expected = {probe.name: "held" for probe in PROBES} | {"edit": "-", "split": "-"}
    expected |= dict.fromkeys(("cancel", "malformed", "repeat", "race"), "FAULT")
    assert list(shown.items()) == list(expected.items())


def test_a_tools_name_is_shown_whole_and_stays_text(project):
    name = "::error::[red]:smile:\x1b[2J" + "long" * 20
    asks = run(calls(name, {"path": "a"}, "c"), pauses(approval("c")))

    def respond(request):
        if request.json is None:
            return request.reply(b"[]")
        return request.reply(run() if "resume" in request.json else asks)

    with Wire(respond) as wire:
        project.write("a.yaml", SCENARIO | {"url": wire.url})
        outcome = project.signoff("audit", "a.yaml", "--yes", env={"COLUMNS": "60"})
    _header, _scenario, *rows = tables_in(outcome.out)[0]
    folded = "".join(row.split()[0] for row in rows)
    assert folded == r":\:error::[red]:smile:\u001b[2J" + "long" * 20
    assert "\x1b" not in outcome.output
