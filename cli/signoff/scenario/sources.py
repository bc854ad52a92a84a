"""Where settings come from: scenario files, signoff.yaml, a policy file, flags and Python."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from signoff.core.rule import Rule
from signoff.errors import Place, UsageError
from signoff.plugins.finding import is_file
from signoff.scenario.document import Document
from signoff.scenario.format import GatedCall, PolicyFile, RuleSpec, ScenarioSpec, Settings
from signoff.scenario.validation import validate

CONFIG_NAMES = ("signoff.yaml", "signoff.yml")
SUFFIXES = (".yaml", ".yml")

SettingsT = TypeVar("SettingsT", bound=Settings, covariant=True)


@dataclass(frozen=True)
class Source(Generic[SettingsT]):
    """Validated settings, and the document that they were read from."""

    spec: SettingsT
    document: Document

    def place(self, *path: Any) -> Place | None:
        return self.document.place(path) if self.document.source else None

    def plugin(self, name: str) -> str:
        """A plugin's name, or its file's absolute path."""
        return str((Path(self.document.file).parent / name).resolve()) if is_file(name) else name

    @cached_property
    def rules(self) -> list[Rule]:
        return rules_of(self.spec.policy, self.document)

    @cached_property
    def gated(self) -> list[Rule]:
        return gated_of(self.spec.gated, self.document)


def rules_of(specs: Sequence[RuleSpec], document: Document, *path: Any) -> list[Rule]:
    return [
        Rule(document.place((*path, "policy", n)), **spec.given()) for n, spec in enumerate(specs)
    ]


def gated_of(entries: Sequence[str | GatedCall], document: Document) -> list[Rule]:
    """Each entry as a rule that asks, since such a rule is read broadly."""
    keys = [{"tool": entry} if isinstance(entry, str) else entry.given() for entry in entries]
    return [Rule(document.place(("gated", n)), "ask", **each) for n, each in enumerate(keys)]


def inline(origin: str, **settings: Any) -> Source[Settings]:
    """Settings from flags or from Python. None means not given."""
    document = Document(origin, {k: value for k, value in settings.items() if value is not None})
    try:
        return Source(validate(document, Settings), document)
    except UsageError as error:
        raise UsageError(error.message) from None


def read_scenario(path: Path) -> Source[ScenarioSpec]:
    document = Document.read(path)
    return Source(validate(document, ScenarioSpec), document)


def name_of(source: Source[Settings]) -> str:
    return getattr(source.spec, "name", None) or Path(source.document.file).stem


@dataclass(frozen=True)
class Options:
    """What holds for every scenario of one command."""

    flags: Source[Settings] = field(default_factory=lambda: inline("flags"))
    config: Source[Settings] = field(default_factory=lambda: inline("defaults"))
    policy_file_rules: Sequence[Rule] = ()
    auto: Literal["approve", "reject"] | None = None
    offline: bool = False
    """Nothing will be sent, so no URL and no variable needs to be set."""
    not_scenarios: Sequence[Path] = ()
    policy_file_gated: Sequence[Rule] = ()

    @classmethod
    def load(
        cls,
        flags: Source[Settings],
        config: Path | None = None,
        policy: Path | None = None,
        auto: Literal["approve", "reject"] | None = None,
        offline: bool = False,
    ) -> "Options":
        config = config or next(filter(Path.is_file, map(Path, CONFIG_NAMES)), None)
        defaults, rules, gated = inline("defaults"), [], []
        if config:
            document = Document.read(config)
            defaults = Source(validate(document, Settings), document)
        if policy:
            document = Document.read(policy)
            spec = validate(document, PolicyFile)
            rules, gated = rules_of(spec.policy, document), gated_of(spec.gated, document)
        others = [path.resolve() for path in (config, policy) if path]
        return cls(flags, defaults, rules, auto, offline, others, gated)


def find_scenarios(paths: Iterable[Path], options: Options) -> list[Path]:
    """Each file once: those named in their order, and those of a folder by name."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
        for file in _files_in(path) if path.is_dir() else [path]:
            if is_scenario(file, options):
                found.setdefault(os.path.realpath(file), file)
    if not found:
        raise UsageError(f"no scenario (.yaml or .yml) was found in {', '.join(map(str, paths))}")
    return list(found.values())


def is_scenario(file: Path, options: Options) -> bool:
    return file.name not in CONFIG_NAMES and not (
        options.not_scenarios and file.resolve() in options.not_scenarios
    )


def _files_in(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:  # passing over it would let a suite pass without its scenarios
        raise UsageError(f"{folder}: cannot be read: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            if not folder.resolve().is_relative_to(os.path.realpath(entry)):  # a link to a parent
                yield from _files_in(folder / entry.name)
        elif entry.name.lower().endswith(SUFFIXES):
            yield folder / entry.name
