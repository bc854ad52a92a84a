"""A fault in signoff is not blamed on a plugin."""

import pytest

from signoff.testing import says
from tests.support.library import ASKS, against, causes, fails_with


def break_down(*_):
    raise KeyError("oops")


@pytest.mark.parametrize(
    "target",
    ["signoff.driver.driver.check_turn", "signoff_plugins.dialects.standard.spelling_in"],
)
def test_it_is_reported_as_ours_with_a_way_to_see_where(monkeypatch, target):
    monkeypatch.setattr(target, break_down)
    result, _ = against(ASKS, says("OK"), auto="reject")
    assert fails_with(result, "internal", "a fault in signoff itself: KeyError: 'oops'")
    assert "SIGNOFF_TRACEBACK=1" in causes(result)
    monkeypatch.setenv("SIGNOFF_TRACEBACK", "1")
    assert "in break_down" in causes(against(ASKS, says("OK"), auto="reject")[0])
