"""The two ways in from Python."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from signoff.conversation import Conversation
from signoff.results.model import ScenarioResult
from signoff.running.runner import run_alone
from signoff.running.session import Session, require_url
from signoff.running.suite import explain_withheld
from signoff.scenario.resolve import resolve
from signoff.scenario.sources import Options, inline, read_scenario


@asynccontextmanager
async def connect(url: str, **settings: Any) -> AsyncIterator[Conversation]:
    """Hold a conversation. `settings` are a scenario's keys, such as `headers` and `plugins`."""
    options = Options()
    scenario = resolve(inline("connect()", url=url, **settings), options)
    async with Session(options) as session:
        yield session.open(scenario).conversation


async def run_scenario(
    path: str | PathLike[str],
    *,
    config: str | PathLike[str] | None = None,
    policy: str | PathLike[str] | None = None,
    auto: Literal["approve", "reject"] | None = None,
    **overrides: Any,
) -> ScenarioResult:
    """Run a scenario file as `signoff run` would. `overrides`, such as `url`, beat its keys.

    Raises UsageError for a bad file. Any other failure is in the result.
    """
    config_file, policy_file = (Path(file) if file else None for file in (config, policy))
    options = Options.load(inline("run_scenario()", **overrides), config_file, policy_file, auto)
    scenario = resolve(read_scenario(Path(path)), options)
    require_url(scenario)
    return explain_withheld(scenario, await run_alone(scenario, Session(options)))
