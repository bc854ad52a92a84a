from contextlib import ExitStack

import pytest

from tests.interop.targets import TARGETS


@pytest.fixture(scope="session")
def started():
    """Starts a target's server and gives its URL. Targets with one command share a server."""
    urls = {}
    with ExitStack() as running:

        def start(target):
            if target.command not in urls:
                running.close()  # one at a time, since they are large
                urls.clear()
                urls[target.command] = running.enter_context(target.running())
            return urls[target.command]

        yield start


@pytest.fixture(
    params=[pytest.param(each, marks=pytest.mark.xdist_group(each.command)) for each in TARGETS],
    ids=lambda each: each.label.replace(" / ", ",").replace(", ", ",").replace(" ", "-"),
    scope="module",
)
def server(request, started):
    """A target, and the URL that it is running at."""
    return request.param, started(request.param)
