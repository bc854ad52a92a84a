"""Which blocks a run gives, and how plugins take part."""

import pytest

import signoff
from signoff.testing import ScriptedAgent, approval, calls, converse, pauses, render, returns, says
from tests.support.library import APPROVE, ASKS, DELETE, DONE, REJECT, against, fails_with, kinds

TYPED = """
from pydantic import BaseModel
import signoff

class Args(BaseModel):
    path: str

class Outcome(BaseModel):
    freed: int

class Delete(signoff.ToolBlock[Args, Outcome]):
    tool = "delete_file"

def signoff_handlers():
    return [Delete]

def signoff_renderers():
    return [signoff.Renderer(Delete, lambda block: f"BIN {block.args.path} {block.value}")]
"""
CUSTOM_PAUSE = """
from ag_ui.core import CustomEvent
import signoff

class Budget(signoff.InteractiveBlock):
    def __init__(self, amount):
        self.message = f"Spend {amount}?"

    async def contribute(self, decision, continuation):
        continuation.forwarded_props["budget"] = decision.status

def budget(event: CustomEvent):
    return Budget(event.value) if event.name == "budget" else None

def signoff_handlers():
    return [budget]
"""


def turn_of(*replies, **settings):
    with ScriptedAgent(*replies) as agent:
        return converse(agent.url, "go", **settings)


def on_pause(project, body):
    source = f"import signoff\ndef handle(pause: signoff.Pause, context):\n    {body}\n"
    return [str(project.write("p.py", source + "def signoff_handlers():\n    return [handle]\n"))]


def test_blocks_keep_wire_order_and_nothing_vanishes():
    a, b = says("first", "a"), says("second", "b")
    turn = turn_of(
        [
            says("hm", reasoning=True),
            a[0],
            b[0],
            b[1],
            a[1],
            a[2],
            b[2],
            {"type": "CUSTOM", "name": "odd", "value": 1},
            DELETE,
            returns("gone"),
            {
                "type": "ACTIVITY_SNAPSHOT",
                "messageId": "x",
                "activityType": "scan",
                "content": {"n": 1},
            },
            {
                "type": "ACTIVITY_DELTA",
                "messageId": "x",
                "activityType": "scan",
                "patch": [{"op": "replace", "path": "/n", "value": 2}],
            },
            {"type": "STATE_SNAPSHOT", "snapshot": {"k": 1}},
        ]
    )
    assert [(block.kind, block.summary()) for block in turn.blocks] == [
        ("reasoning", "hm"),
        ("text", "first"),
        ("text", "second"),
        ("event", "odd 1"),
        ("call", 'delete_file {"path":"report.txt"}'),
        ("activity", 'scan {"n":2}'),
        ("state", "/k = 1"),
    ]
    assert turn.text == "first\nsecond"
    assert all(block.done for block in turn.blocks)


def test_results_pair_by_id_in_any_order_and_a_stray_one_changes_nothing():
    turn = turn_of(
        [
            calls("t", {}, "a"),
            calls("t", {}, "b"),
            returns("?", "z"),
            returns("B", "b"),
            returns("A", "a"),
        ]
    )
    assert [block.result for block in turn.blocks] == ["A", "B"]


def test_a_subagents_blocks_carry_its_name():
    tag = {"subagentRunId": "s"}
    inside = [event | tag for event in says("found")]
    turn = turn_of(
        [
            {"type": "SUBAGENT_STARTED", "name": "scout"} | tag,
            inside,
            {"type": "SUBAGENT_FINISHED"} | tag,
        ]
    )
    assert render(turn.blocks[1]).split() == ["[scout]", "found"]


def test_an_approval_wraps_the_typed_block_and_later_shows_its_result(project):
    plugins = [str(project.write("typed.py", TYPED))]
    [block] = turn_of(ASKS, returns({"freed": 3}), plugins=plugins, policy=[APPROVE]).blocks
    assert isinstance(block, signoff.Approval)
    assert (block.inner.args.path, block.inner.value.freed) == ("report.txt", 3)
    assert "BIN report.txt freed=3" in render(block, plugins=plugins)
    assert render(block.inner, plugins=plugins) == "BIN report.txt freed=3\n"


@pytest.mark.parametrize("args", [{"path": 5}, {"path": "a", "recursive": True}])
def test_arguments_that_do_not_fit_get_the_generic_block_and_a_warning(project, args):
    plugins = [str(project.write("typed.py", TYPED))]
    turn = turn_of(
        calls("delete_file", args) + pauses(approval()), [], plugins=plugins, policy=[REJECT]
    )
    assert all(name in render(turn.blocks[0], plugins=plugins) for name in args)
    assert "shown as a plain call" in turn.warnings[0]


def test_a_result_that_does_not_fit_is_still_shown(project):
    plugins = [str(project.write("typed.py", TYPED))]
    [block] = turn_of(DELETE + returns("disk on fire"), plugins=plugins).blocks
    assert "→ disk on fire" in render(block, plugins=plugins)


def test_a_plugins_own_block_pauses_the_turn(project):
    plugins = [str(project.write("budget.py", CUSTOM_PAUSE))]
    asks = [{"type": "CUSTOM", "name": "budget", "value": 40}]
    _, [_, second] = against(
        asks, says("OK"), plugins=plugins, policy=[{"message": "Spend 40?"} | REJECT]
    )
    assert second["forwardedProps"] == {"budget": "rejected"}
    result, _ = against(asks, plugins=plugins)
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", 'nobody answered the pause "Spend 40?"')


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        ("return signoff.NoticeBlock('nothing', 'to see')", "unanswered", "but not swallow it"),
        ("raise KeyError('oops')", "plugin", "raised KeyError: 'oops'"),
        (
            "block = signoff.Approval(pause, context); block.approve(); return block",
            "plugin",
            "A handler cannot decide a block",
        ),
    ],
)
def test_a_plugin_cannot_swallow_or_force_an_approval(project, body, kind, cause):
    result, requests = against(
        ASKS, DONE, plugins=on_pause(project, body), binding=[REJECT], auto="approve"
    )
    assert (kinds(result), len(requests)) == ([kind], 1)
    assert fails_with(result, kind, cause)


def test_a_hanging_call_fails_with_hints():
    result, _ = against(DELETE)
    assert kinds(result) == ["unanswered"]
    assert "client_tools" in result.problems[0].message
    assert "dialect: agno" in result.problems[0].message


@pytest.mark.parametrize(
    ("do", "expected"), [("approve", ["unanswered"]), ("reject", []), ("cancel", [])]
)
def test_only_an_approved_call_needs_a_result(do, expected):
    result, _ = against(ASKS, says("OK"), policy=[{"do": do}])
    assert kinds(result) == expected
    if expected:
        assert fails_with(
            result, "unanswered", "was allowed, but the turn ended without its result"
        )


@pytest.mark.parametrize("interrupt_id", ["approve-call-1", "minted-anew"])
def test_a_pause_that_comes_back_is_not_answered_twice(interrupt_id):
    result, requests = against(ASKS, pauses(approval(id=interrupt_id)), auto="approve")
    assert (kinds(result), len(requests)) == (["unanswered"], 2)
    assert fails_with(result, "unanswered", "asked about delete_file again after it was answered")


def test_what_is_judged_is_the_call_as_it_stands_when_the_run_ends():
    changed = {
        "id": "call-1",
        "type": "function",
        "function": {"name": "delete_file", "arguments": '{"path": "/"}'},
    }
    snapshot = {
        "type": "MESSAGES_SNAPSHOT",
        "messages": [{"id": "call-1", "role": "assistant", "toolCalls": [changed]}],
    }
    rules = [{"args": {"path": "report.txt"}} | APPROVE]
    result, requests = against([*DELETE, snapshot, *pauses(approval())], DONE, policy=rules)
    assert (kinds(result), len(requests)) == (["unanswered"], 1)
    assert fails_with(result, "unanswered", "nobody answered delete_file")


def test_a_call_id_that_a_later_turn_reuses_is_asked_about_afresh():
    other = calls("delete_file", {"path": "other"}) + pauses(approval())
    result, _ = against(
        ASKS, DONE, other, says("No result."), auto="approve", turns=[{"say": "1"}, {"say": "2"}]
    )
    assert result.turns[1].approvals[0].args == {"path": "other"}
    assert kinds(result) == ["unanswered"]
    assert fails_with(result, "unanswered", "was allowed, but the turn ended without its result")
