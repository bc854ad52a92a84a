"""CrewAI's pause names no call, so the card must show what is under review."""

import pytest

from tests.interop.target import effects
from tests.interop.targets import TARGETS
from tests.support.terminal import Terminal

pytestmark = [pytest.mark.interop, pytest.mark.xdist_group("crewai")]
CREWAI = next(each for each in TARGETS if each.command == "crewai")


def test_the_card_shows_the_whole_batch_and_offers_no_cancel(project, started):
    url = started(CREWAI)
    before = len(effects(url))
    with Terminal(project.folder, "chat", url + CREWAI.path) as terminal:
        terminal.say("delete two")
        terminal.wait_for_question()
        card = terminal.text.partition("Approval needed")[2]
        assert all(each in card for each in ("Delete these files?", "a.txt", "b.txt")), card
        assert "cancel" not in card
        terminal.answer("y")
        terminal.wait_for("Result: Deleted a.txt | Deleted b.txt")
    assert effects(url)[before:] == ["a.txt", "b.txt"]
