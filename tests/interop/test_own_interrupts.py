"""Interrupts that a tool or a graph raises itself, where a careless answer runs the tool."""

import httpx
import pytest

from tests.interop.cases import NO, YES, Case
from tests.interop.target import Target, effects

pytestmark = pytest.mark.interop

BOOLEANS = {"approve": True, "reject": False}
APPROVED = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}},
    "required": ["approved"],
}
# The middleware's own answers, with a reason required of every no.
DECISION = {"if": {"properties": {"type": {"const": "reject"}}}, "then": {"required": ["message"]}}
SCHEMAS = {
    "interrupt": APPROVED,
    "middleware": {"properties": {"decisions": {"items": DECISION}}},
    "per-call": DECISION,
}


def delete(project, url, rule, dialect=None):
    """The outcome of one deletion that this rule answers, and the paths that were deleted."""
    before = len(effects(url))
    scenario = Case("delete", rules=[rule]).scenario(Target("", "", "", dialect=dialect), url)
    return project.run(scenario), effects(url)[before:]


@pytest.mark.xdist_group("strands --gate truthy")
@pytest.mark.parametrize(
    ("rule", "dialect", "words"),
    [
        (NO, BOOLEANS, 'would hand the tool {"response": false}'),
        (NO, None, "{approve: {response: true}, reject: {response: false}}"),
        ({"answer": False}, None, 'would hand the tool {"response": false}'),
    ],
)
def test_a_falsy_no_is_not_sent_to_a_strands_tool(project, started, rule, dialect, words):
    url = started(Target("", "strands --gate truthy", ""))
    outcome, ran = delete(project, url, rule, dialect)
    assert (outcome.kinds, ran) == (["policy"], [])
    assert words in outcome.out
    assert "reject: false" not in outcome.output


def _graphs():
    for gate in SCHEMAS:
        for outcome in ("legacy", "both", "structured"):
            command = f"langgraph --gate {gate} --outcome {outcome}"
            marks = pytest.mark.xdist_group(command)
            yield pytest.param((gate, command), marks=marks, id=f"{gate},{outcome}")


@pytest.fixture(params=list(_graphs()))
def graph(request, started):
    """A gate's name and its server's URL. Other tests share the server, so its terms are undone."""
    gate, command = request.param
    url = started(Target("", command, ""))
    yield gate, url
    set_terms(url)


def set_terms(url, **terms):
    httpx.put(f"{url}/terms", json=terms, trust_env=False).raise_for_status()


def test_langgraphs_expiry_and_schema_are_honoured(project, graph):
    gate, url = graph
    set_terms(url, response_schema=SCHEMAS[gate], expires_at="2020-01-01T00:00:00Z")
    outcome, ran = delete(project, url, YES)
    assert (outcome.kinds, ran) == (["policy"], [])
    assert "expired at 2020-01-01T00:00:00Z" in outcome.out

    set_terms(url, response_schema=SCHEMAS[gate], expires_at="2999-01-01T00:00:00Z")
    for rule, runs in ((YES, ["report.txt"]), (NO, [])):
        outcome, ran = delete(project, url, rule)
        assert (outcome.code, ran) == (0, runs), outcome.output

    misfit = {"answer": {"approved": "no"}} if gate == "interrupt" else {"do": "reject"}
    outcome, ran = delete(project, url, misfit)
    assert (outcome.kinds, ran) == (["policy"], [])
    assert "does not fit the server's responseSchema" in outcome.out
