"""A UI action's content parts reach each kind of server, and survive being kept in a file."""

import json

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.captures import CAPTURES
from tests.support.library import APPROVE, against, payloads, results_in
from tests.support.wire import frames

PIXELS = "UElYRUxT" * 50
IMAGE = {"type": "image", "source": {"type": "data", "value": PIXELS, "mimeType": "image/png"}}
PARTS = [{"type": "text", "text": "Painted:"}, IMAGE]
TANSTACK_PARTS = [{"type": "text", "content": "Painted:"}, IMAGE]
PLUGIN = f"""
from ag_ui.core import DataSource, ImagePart, TextPart
import signoff

def paint(args):
    source = DataSource(value="{PIXELS}", mime_type="image/png")
    return [TextPart(text="Painted:"), ImagePart(source=source)]

def signoff_actions():
    return [signoff.Action("change_background", "Paint.", {{"type": "object"}}, paint, True)]
"""
PAINT = calls("change_background", {}, "paint")


@pytest.fixture
def plugin(project):
    return str(project.write("paint.py", PLUGIN))


def captured(name, plugin, **keys):
    """The requests that answer what a real server sent."""
    runs = json.loads((CAPTURES / f"{name}.json").read_text())["runs"]
    result, requests = against(*map(frames, runs), policy=[APPROVE], plugins=[plugin], **keys)
    assert result.passed, result.explanation
    return requests


@pytest.mark.parametrize("name", ["adk", "ag2", "agent_framework", "crewai", "langgraph", "mastra"])
def test_parts_are_sent_whole_beside_an_approval(name, plugin):
    keys = {"dialect": {"approve": True, "reject": False}} if name == "langgraph" else {}
    sent = results_in(captured(f"{name}_mixed", plugin, **keys)[-1])
    assert list(sent.values()).count(PARTS) == 1


@pytest.mark.parametrize("dialect", ["standard", "agno", "copilotkit", "dotnet", "dotnet-keep"])
def test_parts_stay_in_the_history_of_a_later_turn(dialect, plugin):
    keys = {"dialect": dialect, "plugins": [plugin], "policy": [APPROVE]}
    turns = [{"say": "paint"}, {"say": "thanks"}]
    result, requests = against(PAINT, says("Done."), says("Welcome."), turns=turns, **keys)
    assert result.passed, result.explanation
    assert [results_in(each) for each in requests[1:]] == [{"paint": PARTS}] * 2


@pytest.mark.parametrize("name", ["tanstack_client_tool", "tanstack_mixed"])
def test_tanstack_gets_text_with_the_parts_in_its_metadata(name, plugin):
    [message] = [m for m in captured(name, plugin)[1]["messages"] if m["role"] == "tool"]
    assert json.loads(message["content"]) == TANSTACK_PARTS
    assert message["metadata"]["tanstack"]["toolResult"]["content"] == TANSTACK_PARTS


def test_tanstacks_resume_has_the_parts_in_its_spelling(plugin):
    assert payloads(captured("tanstack_mixed", plugin)) == [{"approved": True}, TANSTACK_PARTS]


def test_parts_are_recorded_replayed_and_reported(project, plugin):
    expect = {"calls": [{"result": "Painted:\n[image]"}]}
    with ScriptedAgent(PAINT, says("Done.")) as agent:
        turn = {"say": "paint", "policy": [APPROVE], "expect": expect}
        scenario = {"url": agent.url, "plugins": [plugin], "turns": [turn]}
        reports = ("--report", "html=report.html", "--report", "junit=report.xml")
        live = project.run(scenario, "-v", "--record", "kept", *reports)
    assert (live.code, results_in(agent.requests[1])) == (0, {"paint": PARTS}), live.output
    for shown in (live.out, project.read("report.html")):
        assert ("[image]" in shown, PIXELS in shown) == (True, False)
    assert PIXELS in project.read("report.json")
    replayed = project.run(scenario, "--replay", "kept")
    assert replayed.code == 0, replayed.output


@pytest.mark.parametrize("with_the_approval", [False, True])
def test_parts_survive_parking(project, plugin, with_the_approval):
    asks = calls("delete_file", {}) + pauses(approval())
    replies = [PAINT + asks] if with_the_approval else [PAINT, asks]
    project.write("rules.yaml", {"policy": [APPROVE | {"tool": "change_background"}]})
    with ScriptedAgent(*replies, returns("Deleted") + says("Done.")) as agent:
        flags = ("--plugin", plugin, "--policy", "rules.yaml", "--park", "parked.json")
        parked = project.signoff("chat", agent.url, "-m", "go", *flags)
        assert parked.code == 4, parked.output
        resumed = project.signoff("resume", "parked.json", "--auto", "approve")
    assert resumed.code == 0, resumed.output
    assert results_in(agent.requests[-1]) == {"paint": PARTS}


def test_a_chat_with_parts_is_saved_as_a_scenario_that_passes(project, plugin):
    with ScriptedAgent(*[PAINT, says("Done.")] * 2) as agent:
        flags = ("--plugin", plugin, "--auto", "approve", "--save", "saved.yaml")
        chat = project.signoff("chat", agent.url, "-m", "paint", *flags)
        again = project.signoff("run", "saved.yaml")
    assert (chat.code, again.code) == (0, 0), chat.output + again.output
    assert ("[image]" in chat.out, PIXELS in chat.out + project.read("saved.yaml")) == (True, False)
