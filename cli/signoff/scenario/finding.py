"""Finding the scenario files that paths stand for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from signoff.errors import UsageError
from signoff.scenario.cases import read_cases
from signoff.scenario.defaults import CONFIG_NAMES
from signoff.scenario.format import ScenarioSpec
from signoff.scenario.recognition import is_something_else
from signoff.scenario.sources import Options, Source

SUFFIXES = (".yaml", ".yml")


def find_scenarios(paths: Sequence[Path], options: Options) -> list[Path]:
    """The scenario files, each once: those named in their order, and a folder's by name."""
    found: dict[str, Path] = {}
    for file in yaml_files(paths):
        if is_scenario(file, options):
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def yaml_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files that are named, and the YAML files below the folders that are."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
        yield from _files_in(path) if path.is_dir() else [path]


def is_scenario(file: Path, options: Options) -> bool:
    """Whether a YAML file may be a scenario, rather than the command's defaults or policy."""
    is_excluded = bool(options.not_scenarios) and file.resolve() in options.not_scenarios
    return file.name not in CONFIG_NAMES and not is_excluded


def read_if_scenario(file: Path, options: Options, is_named: bool) -> list[Source[ScenarioSpec]]:
    """A file's cases. Empty if it was only found in a folder, and is plainly something else."""
    try:
        return read_cases(file, options)
    except UsageError:
        if is_named or not is_something_else(file):
            raise
        return []


def _files_in(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:  # passing over it would let a suite pass without its scenarios
        raise UsageError(f"{folder}: cannot be read: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            links_to_a_parent = folder.resolve().is_relative_to(os.path.realpath(entry))
            if not links_to_a_parent:
                yield from _files_in(folder / entry.name)
        elif entry.name.lower().endswith(SUFFIXES):
            yield folder / entry.name
