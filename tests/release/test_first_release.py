"""What people wrote for 0.1.0 still works.

`0.1.0/` is frozen: never edit it or record it again. `scenarios/`, `recordings/` and `plugins/` are
that release's, `docs/` has the examples of its docs/plugins.md, and `every-part/` is a recording
with every part of format 1.
"""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

from tests.support.command import BIN, Project
from tests.support.terminal import Terminal

RELEASE = Path(__file__).parent / "0.1.0"
SCENARIOS = sorted(path.relative_to(RELEASE) for path in (RELEASE / "scenarios").rglob("*.yaml"))


@pytest.fixture
def release(tmp_path):
    """A copy to work in, so that nothing is written beside the frozen files."""
    return Project(shutil.copytree(RELEASE, tmp_path / "release"))


@pytest.fixture
def docs(release):
    return Project(release.folder / "docs")


def assert_all_pass(outcome, count):
    assert outcome.code == 0, outcome.output
    verdicts = [(each["status"], each["warnings"]) for each in outcome.report["scenarios"]]
    assert verdicts == [("passed", [])] * count


@pytest.mark.parametrize("flags", [[], ["--replay", "recordings"]], ids=["live", "replayed"])
def test_the_scenarios_pass(release, flags):
    assert_all_pass(release.reported("run", "scenarios", *flags), 12)


@pytest.mark.parametrize("flags", [[], ["--replay", "every-part"]], ids=["live", "replayed"])
def test_every_part_of_a_recording_is_still_read(release, flags):
    assert_all_pass(release.reported("run", "every-part", *flags), 1)


def test_a_recorded_yes_is_not_replayed_for_a_no(release):
    name = "scenarios/02-approve.yaml"
    release.write(name, release.read(name).replace("do: approve", "do: reject"))
    outcome = release.reported("run", name, "--replay", "recordings")
    assert outcome.code != 0
    assert '"approved": false' in outcome.scenario["problems"][0]["message"]


def test_the_recordings_can_be_served(release):
    with release.serving("recordings") as url:
        for path in SCENARIOS:
            scenario = yaml.safe_load(release.read(path)) | {"url": url}
            scenario.pop("effects", None)  # no tool runs behind a recording
            for turn in scenario["turns"]:
                turn["expect"].pop("effects", None)
            release.write(path, scenario)
        assert_all_pass(release.reported("run", "scenarios"), 12)


def test_the_example_plugin_passes_its_own_tests(release):
    """It is found by its entry point, through the metadata that installing it would write."""
    example = Project(release.folder / "plugins" / "example")
    about = tomllib.loads(example.read("pyproject.toml"))["project"]
    [(name, module)] = about["entry-points"]["signoff"].items()
    info = f"src/{module}-{about['version']}.dist-info"
    example.write(f"{info}/METADATA", f"Name: {about['name']}\nVersion: {about['version']}\n")
    example.write(f"{info}/entry_points.txt", f"[signoff]\n{name} = {module}\n")
    outcome = example.signoff("-o", "pythonpath=src", "tests", program=BIN / "pytest")
    assert "4 passed" in outcome.out, outcome.output


def test_the_manuals_action_reporter_and_auth(docs):
    flags = ("--plugin", "team.py", "--report", "lines=results.txt")
    outcome = docs.reported("run", "paint.yaml", *flags)
    assert_all_pass(outcome, 1)
    assert docs.read("results.txt") == f"{outcome.scenario['name']}: passed\n"


def test_the_manuals_decider(docs):
    outcome = docs.reported("run", "guard.yaml", "--auto", "approve")
    assert_all_pass(outcome, 1)
    assert [each["reason"] for each in outcome.decisions] == ["it is protected"]


def test_the_manuals_typed_block_handler_and_dialect_pass_their_tests(docs):
    outcome = docs.signoff("test_plugins.py", program=BIN / "pytest")
    assert "3 passed" in outcome.out, outcome.output


def test_the_manuals_renderer_draws_in_chat(docs):
    outcome = docs.signoff("chat", "demo", "--plugin", "weather.py", "-m", "weather in Lisbon")
    assert outcome.code == 0, outcome.output
    assert re.search(r"Lisbon: \d+ °C", outcome.out)


@pytest.mark.parametrize(
    ("typed", "reply"), [("a.txt", "I deleted a.txt."), ("y", "I kept a.txt.")]
)
def test_the_manuals_renderer_that_asks(docs, typed, reply):
    args = ("chat", "demo", "--plugin", "careful.py", "-m", "delete a.txt")
    with Terminal(docs.folder, *args) as terminal:
        terminal.wait_for("Type the file's name")
        terminal.type(f"{typed}\r")
        terminal.wait_for(reply)
