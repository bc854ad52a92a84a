"""`expiresAt`, as servers write it."""

import pytest

from signoff.testing import approval, pauses
from tests.support.library import DELETE, DONE, against, causes, fails_with


def approve(expires_at):
    return against(DELETE + pauses(approval(expiresAt=expires_at)), DONE, auto="approve")


@pytest.mark.parametrize(
    "form",
    [
        "{}-01-01t00:00:00z",
        " {}-01-01 00:00:00.123456789Z ",
        "{}-12-31T23:59:60Z",
        "{}-01-01T00:00:00+01:00[Europe/Paris]",
        "Mon, 01 Jan {} 00:00:00 GMT",
    ],
)
def test_each_form_of_a_date_expires_when_it_says(form):
    past, requests = approve(form.format(2001))
    assert fails_with(past, "policy", "the pause expired"), causes(past)
    assert len(requests) == 1
    future, _ = approve(form.format(2998))
    assert (causes(future), future.warnings) == ("", [])


@pytest.mark.parametrize("text", ["tomorrow", "", "2001-13-01", "1801011212345"])
def test_what_is_no_date_gets_a_warning(text):
    result, _ = approve(text)
    [warning] = result.warnings
    assert f"cannot read `expiresAt` {text!r}" in warning
    assert causes(result) == ""
