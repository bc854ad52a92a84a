import pytest

from tests.interop.targets import TARGETS


@pytest.fixture(
    scope="module",
    params=[pytest.param(each, marks=pytest.mark.xdist_group(each.command)) for each in TARGETS],
    ids=lambda each: each.command.replace(" --", ",").replace(" ", "="),
)
def server(request):
    """A target, and the URL that it is running at."""
    with request.param.running() as url:
        yield request.param, url
