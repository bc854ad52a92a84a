"""signoff and its plugins, installed into a clean environment outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses
from tests.support import ROOT
from tests.support.command import BIN, Project
from tests.support.library import DONE

RIVAL = """
import signoff
class Plain(signoff.CallBlock):
    pass
def claim(call: signoff.Call):
    return Plain(call)
def signoff_handlers():
    return [claim]
def signoff_renderers():
    return [signoff.Renderer(Plain, lambda block: "THE RIVAL")]
"""

pytestmark = pytest.mark.xdist_group("installed")


def uv(*args):
    subprocess.run([BIN / "uv", "--quiet", *args], check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    uv("build", ROOT, "--out-dir", folder, "--python", sys.executable)
    uv("venv", folder / "venv", "--python", sys.executable)
    uv(
        "pip",
        "install",
        "--python",
        folder / "venv",
        *folder.glob("*.whl"),
        ROOT / "plugins" / "example",
    )
    return folder / "venv"


def test_the_demo_runs_from_any_folder(environment, project):
    outcome = project.signoff("demo", program=environment / "bin" / "signoff")
    assert (outcome.code, "10 passed" in outcome.out) == (0, True)
    assert len(list(environment.glob("lib/*/site-packages/signoff*/py.typed"))) == 2


@pytest.mark.parametrize(
    ("plugins", "shown"),
    [
        ([], 'content: "new"'),
        (["file-diff"], "-old\n+new"),
        (["file-diff", "rival.py"], "-old\n+new"),
        (["rival.py", "file-diff"], "THE RIVAL"),
    ],
)
def test_the_example_plugin_takes_its_place_in_the_order(environment, project, plugins, shown):
    project.write("rival.py", RIVAL)
    project.write("a.txt", "old")
    flags = [word for name in plugins for word in ("--plugin", name)]
    with ScriptedAgent(
        calls("write_file", {"path": "a.txt", "content": "new"}) + pauses(approval()), DONE
    ) as agent:
        args = ("chat", agent.url, "-m", "go", "--auto", "reject", *flags)
        assert shown in project.signoff(*args, program=environment / "bin" / "signoff").out


def test_the_example_plugins_own_tests_pass(environment, project):
    shutil.copytree(ROOT / "plugins" / "example" / "tests", project.folder / "tests")
    assert "4 passed" in project.signoff(program=environment / "bin" / "pytest").out


def test_a_new_plugin_project_installs_and_passes_its_tests(environment, project):
    signoff = environment / "bin" / "signoff"
    assert project.signoff("plugins", "new", "my-gate", program=signoff).code == 0
    again = project.signoff("plugins", "new", "my-gate", program=signoff)
    assert (again.code, "my-gate exists" in again.err) == (2, True)
    uv("pip", "install", "--python", environment, project.folder / "my-gate")
    assert (
        "3 passed"
        in Project(project.folder / "my-gate").signoff(program=environment / "bin" / "pytest").out
    )
