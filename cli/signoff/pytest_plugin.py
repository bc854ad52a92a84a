"""pytest's entry point. It loads in every project that has signoff, so it imports little."""

from collections.abc import Callable
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("signoff")
    group.addoption("--signoff", action="store_true", help="collect signoff scenarios as tests")
    group.addoption("--signoff-url", metavar="URL", help="the agent, as `signoff run --url`")
    group.addoption("--signoff-policy", metavar="FILE", help="as `signoff run --policy`")
    group.addoption("--signoff-config", metavar="FILE", help="as `signoff run --config`")
    group.addoption("--signoff-var", metavar="NAME=VALUE", action="append", help="as `--var`")
    group.addoption("--signoff-replay", metavar="DIR", help="as `signoff run --replay`")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("signoff"):
        from signoff.pytest_items import ScenarioPlugin

        config.pluginmanager.register(ScenarioPlugin(config))


@pytest.fixture
def run_scenario() -> Callable[..., Any]:
    """Run a scenario file and give its result. The test fails unless the scenario passes."""
    import asyncio

    from signoff import api
    from signoff.sanitize import for_log

    def run(path: Any, **options: Any) -> Any:
        result = asyncio.run(api.run_scenario(path, **options))
        if not result.passed:
            pytest.fail(for_log(result.explanation), pytrace=False)
        return result

    return run


@pytest.fixture
def converse() -> Callable[..., Any]:
    """Send messages to an agent and give the last turn: `signoff.testing.converse`."""
    from signoff import testing

    return testing.converse
