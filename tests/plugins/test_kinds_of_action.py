"""UI actions from a schema, a method or aliased parameters, and what they can return."""

import json

import pytest

import signoff
from signoff.testing import ScriptedAgent, calls, converse, says
from tests.support.library import fails_with, play

HEAD = """
from typing import Annotated
from ag_ui.core import DataSource, ImagePart, TextPart
from pydantic import Field
import signoff
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
IMAGE = ImagePart(source=DataSource(value="aGk=", mime_type="image/png"))
"""
IMAGE = {"type": "image", "source": {"type": "data", "value": "aGk=", "mimeType": "image/png"}}


def plugins(project, action, body=""):
    source = f"{HEAD}{body}\ndef signoff_actions():\n    return [{action}]\n"
    return [str(project.write("p.py", source))]


def call(project, action, args, body="", **keys):
    """The result, the tool as it was declared, and the message that answered the call."""
    with ScriptedAgent(calls("read", args), says("OK")) as agent:
        result = play(agent.url, plugins=plugins(project, action, body), **keys)
    return result, agent.requests[0]["tools"][0], agent.requests[-1]["messages"][-1]


def reading(run, confirm=False):
    return f'signoff.Action("read", "Reads.", SCHEMA, {run}, {confirm})'


def test_an_action_from_a_schema_gets_the_approved_arguments_and_the_context(project):
    action = reading("lambda args, context: [args, context.turn.say]", confirm=True)
    policy = [{"do": "approve", "edit": {"path": "b"}}]
    _, tool, message = call(project, action, {"path": "a"}, policy=policy)
    assert (tool["description"], tool["parameters"]["required"]) == ("Reads.", ["path"])
    assert json.loads(message["content"]) == [{"path": "b"}, "go"]


def test_it_does_not_run_with_arguments_that_do_not_fit(project):
    result, _, message = call(project, reading("lambda args: 'ran'"), {"path": 1})
    assert fails_with(result, "agent", "path: 1 is not of type 'string'")
    assert message["content"].startswith("Error")


def test_a_tool_error_reaches_the_model_and_the_scenario_goes_on(project):
    body = "def run(args):\n    raise signoff.ToolError('no such file')"
    result, _, message = call(project, reading("run"), {"path": "a"}, body)
    assert result.passed
    assert (message["content"], message["error"]) == ("no such file", "no such file")


@pytest.mark.parametrize(
    ("returned", "content"),
    [
        ("IMAGE", [IMAGE]),
        ("['Here.', IMAGE]", [{"type": "text", "text": "Here."}, IMAGE]),
        ("[TextPart(text='Hi')]", [{"type": "text", "text": "Hi"}]),
        (f"[{IMAGE}]", [IMAGE]),
        ("[{'type': 'text', 'text': 'Hi'}]", '[{"type":"text","text":"Hi"}]'),
        ("[{'type': 'image', 'source': {'id': 1}}]", '[{"type":"image","source":{"id":1}}]'),
        ("[]", "[]"),
    ],
)
def test_content_parts_are_sent_as_such_and_other_data_as_json(project, returned, content):
    result, _, message = call(project, reading(f"lambda args: {returned}"), {"path": "a"})
    assert (result.passed, message["content"]) == (True, content)


def test_parts_among_other_data_are_an_error(project):
    result, _, _ = call(project, reading("lambda args: [IMAGE, 3]"), {"path": "a"})
    assert fails_with(result, "plugin", "mixed content parts with other things")


METHOD = """
class Files:
    root = "/data"
    @signoff.ui_action(confirm=False)
    def read(self, source: Annotated[str, Field(alias="from")], n: int = Field(1, alias="max")):
        return f"{self.root}/{source}:{n}"
"""


def test_a_method_with_aliases(project):
    _, tool, message = call(project, "Files().read", {"from": "a", "max": 3}, METHOD)
    assert list(tool["parameters"]["properties"]) == ["from", "max"]
    assert message["content"] == "/data/a:3"


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("Files.read", "List it from an instance"),
        ("signoff.ui_action(confirm=True)(lambda **kwargs: 1)", "`\\*\\*kwargs`"),
        ("signoff.ui_action(confirm=True)(lambda path, /: 1)", "cannot name"),
        ("signoff.Action('read', '', {'type': 'thing'}, repr, True)", "the schema is invalid"),
        (reading("repr", confirm=None), "True or False for `confirm`"),
    ],
)
def test_one_that_could_not_work_is_refused_on_loading(project, action, cause):
    with pytest.raises(signoff.UsageError, match=cause):
        converse("demo", "hi", plugins=plugins(project, action, METHOD))
