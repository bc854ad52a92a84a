"""Agno's questions look like its approvals, whatever the model says and in whichever order."""

import pytest

from tests.interop.cases import NO, YES, Case
from tests.interop.target import effects
from tests.interop.targets import TARGETS
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.interop, pytest.mark.xdist_group("agno")]
[AGNO] = [each for each in TARGETS if each.command == "agno"]
GREEN = {"tool": "ask_colour", "answer": {"colour": "green"}}
SAYS_GREEN = {"text": {"contains": "green"}}


@pytest.fixture
def play(project, started):
    """Plays a case. Gives the outcome, and the paths that were deleted."""
    url = started(AGNO)

    def play(case):
        before = len(effects(url))
        return project.run(case.scenario(AGNO, url)), effects(url)[before:]

    return play


def test_a_question_after_the_model_has_spoken(play):
    outcome, _ = play(Case("chatty ask", rules=[GREEN], expect=SAYS_GREEN))
    assert outcome.code == 0, outcome.output


@pytest.mark.parametrize("say", ["ask then delete", "delete then ask", "chatty ask then delete"])
@pytest.mark.parametrize(("decision", "runs"), [(YES, ["report.txt"]), (NO, [])], ids=["yes", "no"])
def test_a_question_beside_an_approval(play, say, decision, runs):
    outcome, ran = play(Case(say, {"report.txt": decision}, rules=[GREEN], expect=SAYS_GREEN))
    assert (outcome.code, ran) == (0, runs), outcome.output


@pytest.mark.parametrize(
    ("say", "answer"),
    [
        ("chatty choose", {"selections": {"Which colour?": ["green"]}}),
        ("chatty fill in", {"colour": "green"}),
    ],
)
def test_agnos_own_tools_for_asking(play, say, answer):
    outcome, _ = play(Case(say, rules=[{"answer": answer}], expect=SAYS_GREEN))
    assert outcome.code == 0, outcome.output


def test_a_yes_to_a_question_runs_nothing_and_is_explained(play):
    rules = [{"tool": "ask_colour"} | YES]
    outcome, ran = play(Case("chatty delete then ask", {"report.txt": YES}, rules=rules))
    assert (outcome.code != 0, ran) == (True, [])
    assert "One of these calls is a question" in outcome.out


def test_an_answer_to_an_approval_runs_nothing_and_fails(play):
    outcome, ran = play(Case("chatty delete", {"report.txt": {"answer": {"accepted": True}}}))
    assert (outcome.code, ran) == (1, []), outcome.output


def test_a_person_can_answer_an_unmarked_question(project, started):
    with Terminal(project.folder, "chat", started(AGNO), "--dialect", "agno") as terminal:
        terminal.say("chatty ask")
        terminal.answer("i")
        terminal.wait_for("Answer:")
        terminal.type('{"colour": "green"}\r')
        terminal.answer("y")
        terminal.wait_for("Result: Colour: green")
