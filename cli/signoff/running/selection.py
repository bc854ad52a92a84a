"""Choosing the scenarios to run, by paths and filters. Every file is checked first."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from signoff.errors import UsageError
from signoff.plugins.loader import PluginLoader
from signoff.sanitize import for_log
from signoff.scenario.finding import find_scenarios, read_if_scenario
from signoff.scenario.format import ScenarioSpec
from signoff.scenario.resolve import Scenario, resolve
from signoff.scenario.sources import Options, Source, name_of

_In = TypeVar("_In")
_Out = TypeVar("_Out")


@dataclass(frozen=True)
class Filter:
    """The scenarios that `-k`, `--tag` and `--shard` choose."""

    keyword: str | None = None
    tags: Sequence[str] = ()
    shard: tuple[int, int] = (1, 1)

    def wants(self, source: Source[ScenarioSpec], options: Options) -> bool:
        if self.keyword and self.keyword.casefold() not in _names(source).casefold():
            return False
        if not self.tags:
            return True
        sources = (source, *options.defaults_for(source))
        return any(tag in each.spec.tags for each in sources for tag in self.tags)

    def is_in_shard(self, source: Source[ScenarioSpec]) -> bool:
        """By name alone, so a scenario keeps its shard wherever it is and whatever is added."""
        index, count = self.shard
        if count == 1:
            return True
        digest = sha256(_names(source).encode(errors="replace")).digest()
        return int.from_bytes(digest) % count == index - 1


def _names(source: Source[ScenarioSpec]) -> str:
    return f"{Path(source.document.file).name}\n{name_of(source)}"


def select(
    paths: Sequence[Path], options: Options, chosen: Filter, repeats: bool = False
) -> list[Source[ScenarioSpec]]:
    """The chosen scenarios among the files and folders that the user named.

    `repeats` says that each will be played more than once.
    """

    def read(file: Path) -> list[Source[ScenarioSpec]]:
        cases = read_if_scenario(file, options, is_named=file in named)
        if not cases:
            print(for_log(f"{file} is no scenario, and is passed over"), file=sys.stderr)
        return cases

    named = set(paths)
    sources = [source for cases in each(read, find_scenarios(paths, options)) for source in cases]
    if not sources:
        raise UsageError(f"no scenario (.yaml or .yml) was found in {', '.join(map(str, paths))}")
    if options.variables:
        _check_variable_flags(sources, options)
    wanted = [source for source in sources if chosen.wants(source, options)]
    if not wanted:
        raise UsageError(f"none of the {len(sources)} scenarios matches -k and --tag")
    refuse_shared_threads(wanted, options, repeats)
    return list(filter(chosen.is_in_shard, wanted))


def _check_variable_flags(sources: Sequence[Source[ScenarioSpec]], options: Options) -> None:
    from signoff.scenario.expansion import refuse_misspelt_variables

    layers = [layer for source in sources for layer in (source, *options.defaults_for(source))]
    known = {name for layer in layers for name in layer.spec.vars}
    refuse_misspelt_variables(options.variables, known, [layer.document for layer in layers])


async def resolve_all(
    sources: Iterable[Source[ScenarioSpec]], options: Options, loader: PluginLoader
) -> list[Scenario]:
    """The scenarios ready to run. Reports all that are wrong, rather than the first."""
    scenarios, errors = [], []
    for source in sources:
        try:
            scenarios.append(await resolve(source, options, loader))
        except UsageError as error:
            errors.append(error)
    _raise_together(errors)
    return scenarios


def refuse_shared_threads(
    sources: Sequence[Source[ScenarioSpec]], options: Options, repeats: bool = False
) -> None:
    """A `thread_id` is for one conversation. A second would find what the first left there."""
    users: dict[str, str] = {}
    for source in (each for each in sources if not each.spec.skip):
        layers = (options.flags, source, *options.defaults_for(source))
        if setter := next((layer for layer in layers if layer.spec.thread_id), None):
            thread_id, place = setter.spec.thread_id, setter.place("thread_id")
            if repeats:
                message = "`audit` and `--repeat` need a new thread each time. Remove `thread_id`"
                raise UsageError(message, place)
            if thread_id in users:
                message = f"{users[thread_id]} and {name_of(source)} would share this `thread_id`"
                raise UsageError(message, place)
            users[thread_id] = name_of(source)


def each(step: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out]:
    """Take every item through a step, and report all that fail rather than the first."""
    done, errors = [], []
    for item in items:
        try:
            done.append(step(item))
        except UsageError as error:
            errors.append(error)
    _raise_together(errors)
    return done


def _raise_together(errors: list[UsageError]) -> None:
    if messages := list(dict.fromkeys(map(str, errors))):
        more = [f"… and {len(messages) - 20} more"] if len(messages) > 20 else []
        raise UsageError("\n".join([*messages[:20], *more]))
