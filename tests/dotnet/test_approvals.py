"""signoff against the stand-in, judged by what its tools really did."""

import pytest

from tests.dotnet.standin import BUILDS, StandIn
from tests.interop.cases import CASES, NO, YES, Case
from tests.interop.target import Target
from tests.support.library import APPROVE, REJECT, call_message, causes, fails_with, play

DOJO = {"plugins": ["dojo"]}
BOOLEANS = {"approve": True, "reject": False}
# A: no client tools. B: some are declared. C: one of them has had a result.
STATES = "ABC"
NEED_CLIENT_TOOLS = ("mixed", "mixed, rejected", "task steps", "mixed, split", "plan and delete")
ALL_CASES = CASES | {
    "mixed, split": Case("mixed two", {"a.txt": YES, "b.txt": NO}, ["a.txt"]),
    "plan and delete": Case(
        "plan delete",
        {"report.txt": YES},
        ["report.txt"],
        rules=[{"tool": "generate_task_steps"} | REJECT],
    ),
    "one after another": Case(
        "delete then delete other", {"report.txt": YES, "other.txt": NO}, ["report.txt"]
    ),
}


def put_through(build, state, case, dialect=None):
    """The result of a case and a following turn, and the server that it was played against."""
    with StandIn(build) as server:
        scenario = case.scenario(Target(build, "", "", dialect=dialect), server.url)
        if state == "A":
            del scenario["plugins"]
        if state == "C":
            scenario["turns"].insert(0, {"say": "background"})
        return play(**scenario), server


def known_failure(build, state, name, dialect):
    """Words from the cause, where the case cannot pass."""
    keeps, is_mixed = dialect == "dotnet-keep", name in NEED_CLIENT_TOOLS
    if name == "task steps":
        return "text" if state == "C" and build not in ("main", "pr2450") else None
    if name == "hello":
        return None
    if build == "step04" and state == "C":
        return "the agent produced nothing" if not ALL_CASES[name].expect else "never used"
    if dialect in ("standard", "agno"):
        return "Leave `dialect` out"
    if build == "step04" and is_mixed:
        return "wrapped the client tool"
    if name == "edit" and (keeps or build == "step04"):
        return "cannot edit"
    if build == "af-sessions":
        return "Host the agent without that store"
    if build == "pr2450" and (not keeps or state == "C" or is_mixed):
        return "wants the call in the history"
    return None


def combinations():
    for build in (each for each in BUILDS if each != "af"):  # af behaves as 0.0.5 does
        for dialect in (None, "dotnet", "dotnet-keep", BOOLEANS, "standard", "agno"):
            for state in STATES:
                for name in ALL_CASES:
                    if state == "A" and name in NEED_CLIENT_TOOLS:
                        continue
                    if (build, state) == ("af-sessions", "B"):
                        continue  # never seen on the real server
                    is_quick = (build, dialect) == ("0.0.5", None) or (
                        name in ("approve", "reject") and (build == "0.0.5" or dialect is None)
                    )
                    label = f"{build}-{'booleans' if dialect is BOOLEANS else dialect}-{state}"
                    marks = () if is_quick else pytest.mark.interop
                    yield pytest.param(
                        build, dialect, state, name, id=f"{label}-{name}", marks=marks
                    )


@pytest.mark.parametrize(("build", "dialect", "state", "name"), list(combinations()))
def test_case(build, dialect, state, name):
    case = ALL_CASES[name]
    result, server = put_through(build, state, case, dialect)
    if cause := known_failure(build, state, name, dialect):
        assert cause in causes(result)
        assert server.deleted == []
    else:
        assert (causes(result), server.deleted) == ("", case.runs)
        hides_the_call = (state, name) == ("C", "hello") and build not in ("main", "pr2450")
        warnings = [each for each in result.warnings if "reason for rejecting" not in each]
        assert len(warnings) == hides_the_call, warnings


def tool_history(request):
    """The names of the calls that a request holds, and its results."""
    names = [c["function"]["name"] for m in request["messages"] for c in m.get("toolCalls", ())]
    return names, [m["content"] for m in request["messages"] if m["role"] == "tool"]


@pytest.mark.parametrize(
    ("case", "result"),
    [("approve", '"Deleted report.txt"'), ("reject", "Tool call invocation rejected.")],
)
def test_the_turn_after_a_request_approval_holds_only_the_real_call(case, result):
    _, server = put_through("step04", "A", CASES[case])
    assert tool_history(server.runs[-1]) == (["delete_file"], [result])


def test_the_result_of_a_hidden_call_is_not_sent_back():
    _, server = put_through("0.0.5", "C", CASES["hello"])
    painted = ["change_background"], ["Background changed successfully."]
    assert tool_history(server.runs[-1]) == painted


@pytest.mark.parametrize("dialect", [None, "dotnet-keep"])
@pytest.mark.parametrize(("rule", "deleted"), [(APPROVE, ["report.txt"]), (REJECT, [])])
def test_a_client_tool_and_then_a_gated_call_in_one_turn(dialect, rule, deleted):
    case = Case("background then delete", {"report.txt": rule})
    result, server = put_through("0.0.5", "B", case, dialect)
    assert (causes(result), server.deleted) == ("", deleted)


@pytest.mark.parametrize("state", "BC")
@pytest.mark.parametrize("rule", [APPROVE, REJECT])
def test_an_ungated_call_beside_a_client_call_is_decided_too(state, rule):
    case = Case("mixed weather", rules=[{"tool": "get_weather"} | rule], expect={"effects": []})
    result, server = put_through("0.0.5", state, case)
    assert causes(result) == ""
    assert ('"Sunny in Paris"' in tool_history(server.runs[-1])[1]) == (rule is APPROVE)


@pytest.mark.parametrize("state", STATES)
def test_one_rule_on_the_message_holds_in_every_state(state):
    rule = {"message": "Approval required for tool call: delete_file"} | APPROVE
    result, server = put_through("0.0.5", state, Case("delete", rules=[rule]))
    assert (causes(result), server.deleted) == ("", ["report.txt"])


@pytest.mark.parametrize("say", ["delete", "mixed"])
def test_with_no_rule_a_held_call_is_unanswered_and_nothing_is_sent(say):
    result, server = put_through("0.0.5", "B", Case(say))
    assert fails_with(result, "unanswered", "nobody answered delete_file"), causes(result)
    assert (len(server.runs), server.deleted) == (1, [])


@pytest.mark.parametrize("dialect", ["dotnet", "dotnet-keep"])
def test_a_refused_call_does_not_pass_for_an_answered_one_with_its_id(dialect):
    turns = [{"say": "background"}, *({"say": "delete", "policy": [r]} for r in (APPROVE, REJECT))]
    with StandIn("0.0.5", call_ids=["ui", "same", "same"]) as server:
        result = play(server.url, turns=turns, dialect=dialect, **DOJO)
    assert (causes(result), server.deleted) == ("", ["report.txt"])
    assert tool_history(server.runs[-1])[0] == ["change_background", "delete_file"]


@pytest.mark.parametrize("keys", [{}, {"dialect": "dotnet"}, {"dialect": "dotnet-keep"}])
def test_a_call_that_hangs_in_the_history_does_not_run_with_a_client_tools_result(keys):
    asked = {"id": "u", "role": "user", "content": "delete"}
    messages = [asked, call_message("delete_file", {"path": "report.txt"})]
    with StandIn("0.0.5") as server:
        result = play(server.url, {"say": "background"}, messages=messages, **DOJO, **keys)
    assert (causes(result), server.deleted) == ("", [])
