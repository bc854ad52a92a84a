"""Where settings come from: scenario files, signoff.yaml, a policy file, flags and Python."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from signoff.core.rule import Rule
from signoff.errors import UsageError
from signoff.scenario.defaults import Defaults
from signoff.scenario.document import Document
from signoff.scenario.format import PolicyFile, ScenarioSpec, Settings
from signoff.scenario.layer import Source as Source
from signoff.scenario.layer import gated_of, rules_of
from signoff.scenario.validation import validate


def inline(origin: str, **settings: Any) -> Source[Settings]:
    """Settings from flags or from Python. None means not given."""
    document = Document(origin, {k: value for k, value in settings.items() if value is not None})
    try:
        return Source.of(validate(document, Settings), document)
    except UsageError as error:
        raise UsageError(error.message) from None


def read_scenario(path: Path) -> Source[ScenarioSpec]:
    document = Document.read(path)
    return Source.of(validate(document, ScenarioSpec), document)


def name_of(source: Source[Settings]) -> str:
    return getattr(source.spec, "name", None) or Path(source.document.file).stem


@dataclass(frozen=True)
class Options:
    """What holds for every scenario of one command."""

    flags: Source[Settings] = field(default_factory=lambda: inline("flags"))
    defaults: Defaults | None = None
    policy_file_rules: Sequence[Rule] = ()
    auto: Literal["approve", "reject"] | None = None
    offline: bool = False
    """Nothing will be sent, so no URL and no variable needs to be set."""
    not_scenarios: Sequence[Path] = ()
    policy_file_gated: Sequence[Rule] = ()
    is_chat: bool = False

    @classmethod
    def load(
        cls,
        flags: Source[Settings],
        config: Path | None = None,
        policy: Path | None = None,
        auto: Literal["approve", "reject"] | None = None,
        offline: bool = False,
    ) -> "Options":
        defaults, rules, gated = Defaults(config), [], []
        if policy:
            document = Document.read(policy)
            spec = validate(document, PolicyFile)
            rules, gated = rules_of(spec.policy, document), gated_of(spec.gated, document)
        others = [path.resolve() for path in (config, policy) if path]
        return cls(flags, defaults, rules, auto, offline, others, gated)

    def defaults_for(self, scenario: Source[Settings]) -> Sequence[Source[Settings]]:
        """The signoff.yaml files that apply to a scenario, whole, the nearest first."""
        folder, _ = os.path.split(scenario.document.file)
        return self.defaults.for_folder(folder) if self.defaults else ()
