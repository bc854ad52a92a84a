"""The ways in from Python."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from signoff.conversation import Conversation
from signoff.errors import UsageError
from signoff.keys import Keys, Overrides, ResumeKeys
from signoff.plugins.loader import PluginLoader
from signoff.results.model import Problem, ScenarioResult, redacted, status_of
from signoff.running.runner import run_alone
from signoff.running.script import set_up
from signoff.running.selection import refuse_shared_threads, resolve_all
from signoff.running.session import ScenarioRun, Session, require_url
from signoff.running.suite import explain_withheld
from signoff.scenario.cases import read_cases
from signoff.scenario.defaults import Defaults
from signoff.scenario.format import ScenarioSpec, Settings
from signoff.scenario.origins import sources_for
from signoff.scenario.resolve import resolve
from signoff.scenario.secrets import redactor_for
from signoff.scenario.sources import Options, inline
from signoff.values import Obj

if TYPE_CHECKING:
    from signoff.parking.parked_run import ParkedRun


@dataclass
class CasesResult(ScenarioResult):
    """The result of a file that has `cases`. It has passed only if no case has a problem."""

    cases: list[ScenarioResult] = field(default_factory=list)

    @classmethod
    def of(cls, cases: list[ScenarioResult]) -> "CasesResult":
        problems = [
            replace(problem, message=f"{case.name}: {problem.message}")
            for case in cases
            for problem in case.problems
        ]
        status = "skipped" if all(case.skip for case in cases) else status_of(problems)
        warnings = list(dict.fromkeys(warning for case in cases for warning in case.warnings))
        file, seconds = cases[0].file, sum(case.seconds for case in cases)
        return cls(Path(file).stem, file, status, problems, warnings, seconds=seconds, cases=cases)

    @property
    def explanation(self) -> str:
        return "\n".join(
            f"{each.name}:\n{each.explanation}" for each in self.cases if each.problems
        )


@asynccontextmanager
async def connect(
    url: str | None = None, *, park: str | PathLike[str] | None = None, **keys: Unpack[Keys]
) -> AsyncIterator[Conversation]:
    """Hold a conversation. `keys` are a scenario's, such as `headers` and `plugins`.

    `config` names a signoff.yaml to take defaults from. With `park`, the conversation is kept in
    that file, for `resume`.
    """
    config, auto = _path(keys.pop("config", None)), _auto(keys.pop("auto", None))
    source = inline("connect()", url=url, **keys)
    # The URL counts as --url does: it says where the file's own agent is today.
    options = Options(inline("connect()", url=url), Defaults(config) if config else None, auto=auto)
    if source.spec.expect:
        raise UsageError("connect() takes no `expect`. Assert on the turns that `send` gives")
    async with PluginLoader() as loader, Session(options) as session, AsyncExitStack() as stack:
        scenario = await resolve(source, options, loader)
        if not scenario.url:
            raise UsageError("connect() needs the agent's URL, or a `config` that has it")
        if park:
            from signoff.parking import parked_run

            _flags, *sources = sources_for(source, options)
            parking = parked_run.park(Path(park), session, scenario, sources)
            run = await stack.enter_async_context(_kept(parking))
        else:
            run = session.open(scenario)
        async with set_up(run):
            yield run.conversation
            if park and run.driver.is_paused:  # it is judged by the `resume` that ends it
                await run.hooks.leave(is_judged=False)


@asynccontextmanager
async def resume(
    path: str | PathLike[str], *, resend: bool = False, **keys: Unpack[ResumeKeys]
) -> AsyncIterator[Conversation]:
    """Take up a parked conversation. `keys`, such as `headers`, beat those in its file.

    Raises TransportError if an answer may have been sent, unless `resend` allows a `retry()`.
    """
    from signoff.parking import parked_run

    config, auto = _path(keys.pop("config", None)), _auto(keys.pop("auto", None))
    opening = parked_run.resumed(Path(path), inline("resume()", **keys), config, auto=auto)
    async with _kept(opening, resend) as run:
        yield run.conversation
        if errors := await run.hooks.leave(is_judged=not run.driver.is_paused):
            raise errors[0]


@asynccontextmanager
async def _kept(
    opening: "AbstractAsyncContextManager[ParkedRun]", resend: bool = False
) -> AsyncIterator[ScenarioRun]:
    async with opening as parked:
        parked.check_resending(resend)
        try:
            yield parked.run
        finally:
            parked.stopped(parked.run.driver.context.turn.errors)


async def run_scenario(
    path: str | PathLike[str],
    *,
    policy: str | PathLike[str] | list[Obj] | None = None,
    **overrides: Unpack[Overrides],
) -> ScenarioResult:
    """Run a scenario file as `signoff run` would. `overrides`, such as `url`, beat its keys.

    Raises UsageError for a bad file. Any other failure is in the result. For a file with
    `cases`, that sums them up, and has each in its `cases`.
    """
    config, auto = _path(overrides.pop("config", None)), _auto(overrides.pop("auto", None))
    # What signoff.yaml could also give works as a flag does. The rest replaces the file's own.
    own_keys = ScenarioSpec.model_fields.keys() - Settings.model_fields.keys()
    own = {key: value for key, value in overrides.items() if key in own_keys}
    flags = inline("run_scenario()", **{k: v for k, v in overrides.items() if k not in own_keys})
    if isinstance(policy, list):
        own["policy"], policy = policy, None
    options = Options.load(flags, config, _path(policy), auto)
    sources = read_cases(Path(path), options, own)
    refuse_shared_threads(sources, options)
    async with PluginLoader() as loader:
        scenarios = await resolve_all(sources, options, loader)
        for scenario in scenarios:
            require_url(scenario)
        results = [explain_withheld(s, await run_alone(s, Session(options))) for s in scenarios]
        if failures := await loader.close():
            last, redactor = results[-1], redactor_for(scenarios[-1])
            last.problems += [redacted(Problem.of(error), redactor) for error in failures]
            last.status = status_of(last.problems)
    return CasesResult.of(results) if sources[0].case else results[0]


def _path(given: str | PathLike[str] | None) -> Path | None:
    return Path(given) if given else None


def _auto(given: Literal["approve", "reject"] | None) -> Literal["approve", "reject"] | None:
    if given not in ("approve", "reject", None):
        raise UsageError(f"`auto` must be approve or reject, not {given!r}")
    return given
