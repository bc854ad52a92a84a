"""The wire types that signoff validates are those of ag-ui-protocol."""

import sys

from signoff.testing import ScriptedAgent
from tests.support import shapes
from tests.support.library import ASKS, DONE


def test_the_shapes_are_those_of_the_installed_models():
    assert shapes.FILE.read_text() == shapes.text(), "run `make shapes`"


def test_a_plain_run_does_not_import_the_models(project):
    project.write("a.yaml", {"turns": [{"say": "go"}]})
    with ScriptedAgent(ASKS, DONE) as agent:
        command = ["-m", "signoff", "run", "a.yaml", "--url", agent.url, "--auto", "approve"]
        outcome = project.signoff("-X", "importtime", *command, program=sys.executable)
    assert (outcome.code, "httpx" in outcome.err, "ag_ui" in outcome.err) == (0, True, False)
