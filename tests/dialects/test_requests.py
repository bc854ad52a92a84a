"""Every dialect against every decision: the exact request that follows, or why none does.

Each server's pause is a capture. A row is the decision, and either the request or `Refused`.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pytest

from tests.support.library import APPROVE, REJECT, kinds, play
from tests.support.wire import Wire, frames

RULES = {
    "approve": [APPROVE],
    "reject": [REJECT],
    "reason": [REJECT | {"reason": "keep"}],
    "cancel": [{"do": "cancel"}],
    "edit": [APPROVE | {"edit": {"path": "edited.txt"}}],
    "answer": [{"answer": "green"}],
    "answer fields": [{"answer": {"colour": "green"}}],
    "split": [APPROVE, REJECT | {"reason": "keep"}],
}
EDITED = {"path": "edited.txt"}
USER = ("user",)


@dataclass
class Server:
    capture: str
    rows: dict
    recorded: str | None = None
    """The decision that the capture's later runs are the reply to."""
    keys: dict = field(default_factory=dict)
    change: Callable[[dict], dict | None] = dict
    """Alters or drops each event, for a mode that differs from the capture by no more."""


@dataclass
class Refused:
    cause: str


def request(history, *resume, props=None):
    return {"history": history, "resume": list(resume), "forwardedProps": props or {}}


def assistant(*call_ids):
    return ("assistant", *call_ids)


def tool(call_id, content, error=None):
    return ("tool", call_id, content, error)


def resolved(interrupt_id, payload, **more):
    return {"interruptId": interrupt_id, "status": "resolved", "payload": payload} | more


def cancelled(interrupt_id, **more):
    return {"interruptId": interrupt_id, "status": "cancelled"} | more


YES, NO = {"approved": True}, {"approved": False}
PAINTED = "Background changed successfully."
DOJO = {"plugins": ["dojo"]}
NO_ANSWER = Refused("takes a yes or a no, not an `answer`")
NO_EDITS = Refused("offers no edits")
EDIT_IGNORED = Refused("accepts an edit and then runs the original arguments")
NO_SPELLING = Refused("how it wants yes and no written")


def pydantic_ai():
    history = [USER, assistant("call_aa4a4039", "call_3507ed05")]
    a, b = "int-call_aa4a4039", "int-call_3507ed05"

    def sends(first, second):
        return request(history, resolved(a, first), resolved(b, second))

    with_reason, with_edit = NO | {"reason": "keep"}, YES | {"editedArgs": EDITED}
    rows = {
        "approve": sends(YES, YES),
        "reject": sends(NO, NO),
        "reason": sends(with_reason, with_reason),
        "cancel": request(history, cancelled(a), cancelled(b)),
        "edit": sends(with_edit, with_edit),
        "answer": NO_ANSWER,
        "split": sends(YES, with_reason),
    }
    yield "pydantic-ai", Server("pydantic_ai", rows, "split")
    yield "standard, declared", Server("pydantic_ai", rows, "split", {"dialect": "standard"})


def agent_framework():
    """The `confirm_changes` calls leave the history, and a reason would be read as an edit."""
    history = [USER, assistant("call_92840498", "call_8b71f6ba")]
    a, b = "af-call-4f6059db10de4960a906803f685ee5ef", "af-call-6a3a552bae534328b8402f0c2f3614f6"

    def both(payload):
        return request(history, resolved(a, payload), resolved(b, payload))

    rows = {
        "approve": both(YES),
        "reject": both(NO),
        "reason": both(NO),
        "cancel": request(history, cancelled(a), cancelled(b)),
        "edit": both(YES | {"editedArgs": EDITED}),
        "answer": NO_ANSWER,
        "split": Refused("runs nothing when the calls of one batch get different answers"),
    }
    yield "agent-framework", Server("agent_framework", rows, "approve")

    mixed = [USER, assistant("call_d3e34883", "call_e629817e"), tool("call_d3e34883", PAINTED)]
    gate = "af-call-9fee2768bad54a768b8fd8e47962b96c"
    rows = {
        "approve": request(mixed, resolved(gate, YES)),
        "reject": Refused("Cancel the call instead"),
        "reason": Refused("Cancel the call instead"),
        "cancel": request(mixed, cancelled(gate)),
        "edit": request(mixed, resolved(gate, YES | {"editedArgs": EDITED})),
        "answer": NO_ANSWER,
    }
    yield "agent-framework, mixed", Server("agent_framework_mixed", rows, "approve", DOJO)


def agent_framework_workflow():
    """The `request_info` calls leave the history. Any history would make a cancel start again."""
    history = [USER, assistant("call_8fdfb052", "call_3d6a2241")]
    a, b = "af-call-b58574cf9aba4f3a890b9472dcab6670", "af-call-9bef1e96a39c48a09d1e602e7bc640e7"

    def sends(first, second):
        return request(history, resolved(a, first), resolved(b, second))

    rows = {
        "approve": sends(YES, YES),
        "reject": sends(NO, NO),
        "reason": sends(NO, NO),
        "cancel": request([], cancelled(a), cancelled(b)),
        "edit": EDIT_IGNORED,
        "answer": NO_ANSWER,
        "split": sends(YES, NO),
    }
    yield "agent-framework, workflow", Server("agent_framework_workflow", rows, "split")

    question = "1d7e7e98-45f8-42ec-93a4-6370b19c1304"
    rows = dict.fromkeys(["approve", "reject"], Refused("an `answer`")) | {
        "cancel": request([], cancelled(question)),
        "answer": request([USER], resolved(question, "green")),
    }
    yield "agent-framework, question", Server("agent_framework_workflow_ask", rows, "answer")


def without(key):
    return lambda event: {name: value for name, value in event.items() if name != key}


def three_ways(name, server):
    """LangGraph and CrewAI report a pause by a CUSTOM event, by the outcome, or by both."""
    yield f"{name}, both", server
    yield f"{name}, event", replace(server, change=without("outcome"))
    yield f"{name}, outcome", replace(server, change=lambda e: None if e["type"] == "CUSTOM" else e)


def langchain():
    yes, no = {"type": "approve"}, {"type": "reject"}
    with_reason = no | {"message": "keep"}
    edit = {"type": "edit", "edited_action": {"name": "delete_file", "args": EDITED}}
    refused = {"cancel": Refused("can leave the thread stuck"), "answer": NO_ANSWER}

    def batch(*decisions):
        entry = resolved("c6c82afa12c0e00556e02133200f59da", {"decisions": list(decisions)})
        return request([USER, assistant("call_1b0af5e2", "call_1245e100")], entry)

    rows = refused | {
        "approve": batch(yes, yes),
        "reject": batch(no, no),
        "reason": batch(with_reason, with_reason),
        "edit": batch(edit, edit),
        "split": batch(yes, with_reason),
    }
    yield from three_ways("langchain", Server("langchain", rows, "split"))

    def one(decision):
        entry = resolved("bf1980ff5d18e09fd58aa2c54de6458e", decision)
        return request([USER, assistant("call_adbda4da")], entry)

    rows = refused | {
        "approve": one(yes),
        "reject": one(no),
        "reason": one(with_reason),
        "edit": one(edit),
    }
    yield from three_ways("langchain, per call", Server("langchain_per_call", rows, "edit"))


def langgraph():
    declared = {"dialect": {"approve": True, "reject": False}}

    def rows(sends):
        return {
            "approve": sends(True),
            "reject": sends(False),
            "reason": sends(False),
            "cancel": Refused("a truthy value for a cancel"),
            "edit": NO_EDITS,
            "answer": sends("green"),
        }

    def one(payload):
        entry = resolved("7f5155a61da046b4b4c6fdcd8e4405d8", payload)
        return request([USER, assistant("call_537fecbd")], entry)

    yield from three_ways("langgraph", Server("langgraph_both", rows(one), "approve", declared))

    unspelled = dict.fromkeys(["approve", "reject", "reason", "edit"], NO_SPELLING)
    yield "langgraph, undeclared", Server("langgraph_both", rows(one) | unspelled, "answer")

    def by_id(first, second):
        """An entry for each would fail, so one entry holds a map."""
        a, b = "97a1daccb719f0593d208d0ff41d6dbd", "beee176ff4dc206d7f984a4560fac9a8"
        history = [USER, assistant("call_21b5e843", "call_8a8466f0")]
        return request(history, resolved(a, {a: first, b: second}))

    parallel = rows(lambda payload: by_id(payload, payload)) | {"split": by_id(True, False)}
    yield "langgraph, parallel", Server("langgraph", parallel, "split", declared)

    def by_command(payload):
        return request([USER, assistant("call_537fecbd")], props={"command": {"resume": payload}})

    def no_id(event):
        return without("rawEvent")(without("outcome")(event))

    commands = rows(by_command) | {"answer": by_command('"green"')}  # it parses text as JSON
    yield "langgraph, no id", Server("langgraph_both", commands, "approve", declared, no_id)

    def mixed(payload):
        """A tool message would be dropped beside a resume, so the UI result waits."""
        entry = resolved("854199d1ca8184b1725cf37e1321222a", payload)
        return request([USER, assistant("call_61c31830", "call_ea5b662d")], entry)

    yield "langgraph, mixed", Server("langgraph_mixed", rows(mixed), "approve", declared | DOJO)


def crewai():
    no_cancel = {"cancel": Refused("goes on with the step's first option")}

    def rows(gate, *call_ids):
        def sends(option):
            return request([USER, assistant(*call_ids)], resolved(gate, option))

        return no_cancel | {
            "approve": sends("approved"),
            "reject": sends("rejected"),
            "reason": sends("rejected"),
            "edit": NO_EDITS,
            "answer": Refused("Answer with one of `approved`, `rejected`"),
        }

    batch = rows("0bb8ab64-b50b-47f5-9465-a4f41849a567", "call_4cef4b1c", "call_8a195e25")
    yield from three_ways("crewai", Server("crewai", batch, "approve"))
    yield "crewai, declared", Server("crewai", batch, "approve", {"dialect": "crewai"})
    booleans = {"dialect": {"approve": True, "reject": False}}  # a model would get to read them
    yield "crewai, booleans declared", Server("crewai", batch, "approve", booleans)

    mixed = rows("ca8e09f3-eb32-448c-acc0-d33cec0798b0", "call_4029edd0", "call_f23c57bc")
    yield "crewai, mixed", Server("crewai_mixed", mixed, "approve", DOJO)

    green = resolved("d06b10b3-fb7d-4364-a9c4-ca95a2b235af", "green")
    free_text = dict.fromkeys(["approve", "reject"], Refused("takes free text")) | no_cancel
    free_text["answer"] = request([USER, assistant("call_b3d616ce")], green)
    yield "crewai, question", Server("crewai_ask", free_text, "answer")
    yield "crewai, question, booleans", Server("crewai_ask", free_text, "answer", booleans)


def strands():
    sends = partial(request, [USER, assistant("call_2358e450")])
    gate = "v1:before_tool_call:call_2358e450:f12a1f52-983d-5f89-904d-252bd8f3c54d"
    rows = {
        "approve": sends(resolved(gate, YES)),
        "reject": sends(resolved(gate, NO)),
        "reason": sends(resolved(gate, NO)),
        "cancel": sends(cancelled(gate)),
        "edit": EDIT_IGNORED,
        "answer": NO_ANSWER,
    }
    yield "strands", Server("strands", rows, "approve")

    sends = partial(request, [USER, assistant("call_f343b44a")])
    gate = "v1:before_tool_call:call_f343b44a:b9e6f0f7-048e-5f43-a7b0-2b41b64a57ec"
    rows = {
        "approve": Refused("reads every AG-UI answer as a denial"),
        "reject": sends(resolved(gate, False)),
        "reason": sends(resolved(gate, False)),
        "cancel": sends(cancelled(gate)),
        "edit": Refused("reads every AG-UI answer as a denial"),
        "answer": NO_ANSWER,
    }
    yield "strands, intervention", Server("strands_intervention", rows, "reject")

    question = "v1:tool_call:call_dbfb6ffa:10e8709b-abc4-55ea-9f43-3097122bae4a"
    rows = dict.fromkeys(["approve", "reject", "reason", "edit"], Refused("an `answer`")) | {
        "cancel": Refused("the tool would get a truthy value"),
        "answer": request([USER, assistant("call_dbfb6ffa")], resolved(question, "green")),
    }
    yield "strands, question", Server("strands_ask", rows, "answer")


def adk():
    """The confirmations share the last assistant message, and a no never carries a reason."""
    waiting = '{"error": "This tool call requires confirmation, please approve or reject."}'
    yes, no = '{"confirmed":true}', '{"confirmed":false}'
    refused = {"edit": EDIT_IGNORED, "answer": NO_ANSWER}

    def held(call_id):
        return [assistant(call_id), tool(call_id, waiting)]

    def by_message(first, second):
        a = "adk-31f04f34-8942-4d77-ae6c-8c720c4e351a"
        b = "adk-10912997-1e7e-46f0-abc1-1e97972cdc07"
        calls = [*held("call_66793b61"), *held("call_0da1bb5b")]
        return request([USER, *calls, assistant(a, b), tool(a, first), tool(b, second)])

    rows = refused | {
        "approve": by_message(yes, yes),
        "reject": by_message(no, no),
        "reason": by_message(no, no),
        "cancel": by_message(no, no),
        "split": by_message(yes, no),
    }
    yield "adk", Server("adk", rows, "approve")

    a, b = "adk-f10f8836-b278-44e6-aee4-ef98fa666d01", "adk-b5c7f562-3b53-4e90-ae1d-f7c6c438b97c"
    history = [USER, *held("call_5c2bbdef"), *held("call_7d3d1fc1"), assistant(a, b)]

    def by_resume(first, second):
        entries = resolved(a, {"confirmed": first}), resolved(b, {"confirmed": second})
        return request(history, *entries)

    rows = refused | {
        "approve": by_resume(True, True),
        "reject": by_resume(False, False),
        "reason": by_resume(False, False),
        "cancel": request(history, cancelled(a), cancelled(b)),
        "split": by_resume(True, False),
    }
    yield "adk, outcome", Server("adk_outcome", rows, "approve")

    def mixed(answer):
        """The model sees the UI result only if it directly follows its call."""
        gate = "adk-248e4609-1f43-4651-8856-b65feff72d05"
        painted = [assistant("call_63f6566e"), tool("call_63f6566e", PAINTED)]
        gated = [tool("call_d547d9bf", waiting), assistant(gate), tool(gate, answer)]
        return request([USER, *painted, *gated])

    rows = refused | {
        "approve": mixed(yes),
        "reject": mixed(no),
        "reason": mixed(no),
        "cancel": mixed(no),
    }
    yield "adk, mixed", Server("adk_mixed", rows, "approve", DOJO)


def agno():
    a, b, declared = "call_5e377297", "call_0305190f", {"dialect": "agno"}
    yes, no = '{"accepted":true}', '{"accepted":false}'
    with_reason = '{"accepted":false,"note":"keep"}'

    def sends(first, second, error=None):
        return request([USER, assistant(a, b), tool(a, first, error), tool(b, second, error)])

    rows = {
        "approve": sends(yes, yes),
        "reject": sends(no, no),
        "reason": sends(with_reason, with_reason),
        "cancel": sends(no, no, "The user cancelled this call."),
        "edit": EDIT_IGNORED,
        "answer": NO_ANSWER,
        "split": sends(yes, with_reason),
    }
    yield "agno", Server("agno", rows, "split", declared)

    question = "call_943dd1b8"
    values = tool(question, '{"values":{"colour":"green"}}')
    rows = dict.fromkeys(["approve", "reject", "reason", "edit"], Refused("an `answer`")) | {
        "cancel": Refused("unless a question gets its answer"),
        "answer": Refused("a mapping from each field's name to its value"),
        "answer fields": request([USER, assistant(question), values]),
    }
    yield "agno, question", Server("agno_ask", rows, "answer fields", declared)


def ag2():
    """The proof is echoed, and the UI result waits for a run of its own."""
    sends = partial(request, [USER, assistant("call_b2e4e6bc"), assistant("call_6782712a")])
    gate = "19bb83d5-e48b-44d8-aff3-0f435a52c28b"
    proof = {"ag2": {"proof": "L4wmrqaJhdxbm05X5Mb5I-WJtxaaKU-BIzgjHZYcP2Q"}}
    rows = {
        "approve": sends(resolved(gate, True, metadata=proof)),
        "reject": sends(resolved(gate, False, metadata=proof)),
        "reason": sends(resolved(gate, False, metadata=proof)),
        "cancel": sends(cancelled(gate, metadata=proof)),
        "edit": NO_EDITS,
        "answer": NO_ANSWER,
    }
    yield "ag2, mixed", Server("ag2_mixed", rows, "approve", DOJO)


def dotnet():
    """The answer echoes the call, which leaves the history: the server could run it from there."""

    def echo(call_id, path, verdict, status):
        call = {"callId": call_id, "name": "delete_file", "arguments": {"path": path}}
        return resolved(f"ficc_{call_id}", verdict | {"toolCall": call}, status=status)

    def sends(first, second, status="resolved", paths=("a.txt", "b.txt")):
        a = echo("call_2f7584be", paths[0], first, status)
        return request([USER], a, echo("call_d72237c0", paths[1], second, status))

    rows = {
        "approve": sends(YES, YES),
        "reject": sends(NO, NO),
        "reason": sends(NO, NO),
        "cancel": sends(NO, NO, "cancelled"),  # it reads the payload, not the status
        "edit": sends(YES, YES, paths=["edited.txt"] * 2),
        "answer": NO_ANSWER,
        "split": sends(YES, NO),
    }
    yield "dotnet", Server("dotnet", rows, "split")
    yield "dotnet, declared", Server("dotnet", rows, "split", {"dialect": "dotnet"})

    def by_message(content):
        return request([USER, assistant("call_0f1de540"), tool("call_0f1de540", content)])

    yes = by_message('{"approval_id":"ficc_call_0f1de540","approved":true}')
    no = by_message('{"approval_id":"ficc_call_0f1de540","approved":false}')
    rows = {
        "approve": yes,
        "reject": no,
        "reason": no,
        "cancel": no,
        "edit": NO_EDITS,
        "answer": NO_ANSWER,
    }
    yield "dotnet, request_approval", Server("dotnet_request_approval", rows, "approve")


FRAMEWORKS = (
    pydantic_ai,
    agent_framework,
    agent_framework_workflow,
    langchain,
    langgraph,
    crewai,
    strands,
    adk,
    agno,
    ag2,
    dotnet,
)
SERVERS = {name: server for framework in FRAMEWORKS for name, server in framework()}
ROWS = [(name, decision) for name, server in SERVERS.items() for decision in server.rows]


def decide(server, decision):
    """Play the capture under this decision. Gives the result and the requests after the first."""
    capture = json.loads(
        (Path(__file__).parent / "captures" / f"{server.capture}.json").read_text()
    )

    def reply(events, request):
        """Snapshots name the user's message by the id that it was sent with."""
        ours = json.dumps(request.json["messages"][0]["id"]).encode()
        body = frames(filter(None, map(server.change, events)))
        request.reply(re.sub(rb'"u-[0-9a-f]{8}"', ours, body))

    # A turn's rule is used up by one pause, so a split's rules go to its two calls in order.
    rules = RULES[decision]
    policy = {"turn": {"policy": rules}} if decision == "split" else {"policy": rules}
    with Wire(*(partial(reply, events) for events in capture["runs"])) as wire:
        return play(wire.url, **policy, **server.keys), wire.requests[1:]


def outline(sent):
    def message(each):
        if each["role"] == "tool":
            return tool(each["toolCallId"], each["content"], each.get("error"))
        return (each["role"], *(call["id"] for call in each.get("toolCalls", ())))

    history = list(map(message, sent["messages"]))
    return request(history, *sent.get("resume", ()), props=sent["forwardedProps"])


@pytest.mark.parametrize(("name", "decision"), ROWS)
def test_the_request_that_follows(name, decision):
    server = SERVERS[name]
    expected = server.rows[decision]
    result, sent = decide(server, decision)
    if isinstance(expected, Refused):
        assert (sent, kinds(result)) == ([], ["policy"])
        assert expected.cause in result.problems[0].message
        return
    assert sent, result.explanation
    assert outline(sent[0]) == expected
    if decision == "reason":
        warned = any(re.search("reason .* was not sent", each) for each in result.warnings)
        assert warned == ("keep" not in json.dumps(expected))
    if decision == server.recorded:
        assert result.passed, result.explanation


@pytest.mark.parametrize(
    ("name", "history"),
    [
        (
            "ag2, mixed",
            [
                USER,
                assistant("call_b2e4e6bc"),
                tool("call_b2e4e6bc", "Deleted report.txt"),
                assistant("call_6782712a"),
                tool("call_6782712a", PAINTED),
            ],
        ),
        (
            "langgraph, mixed",
            [
                USER,
                assistant("call_61c31830", "call_ea5b662d"),
                tool("call_ea5b662d", "Deleted report.txt"),
                tool("call_61c31830", PAINTED),
            ],
        ),
    ],
)
def test_a_ui_result_that_waited_follows_in_a_run_of_its_own(name, history):
    _, [_, last] = decide(SERVERS[name], "approve")
    assert outline(last) == request(history)
