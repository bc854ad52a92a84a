"""Where settings come from: scenario files, signoff.yaml, a policy file, flags and Python."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from signoff.core.rule import Rule
from signoff.errors import UsageError
from signoff.scenario.defaults import Defaults
from signoff.scenario.definitions import Definition, from_flag
from signoff.scenario.document import Document
from signoff.scenario.format import PolicyFile, Settings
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


def name_of(source: Source[Settings]) -> str:
    return getattr(source.spec, "name", None) or Path(source.document.file).stem


@dataclass(frozen=True)
class PolicySource:
    """A `--policy` file."""

    document: Document
    rules: Sequence[Rule]
    gated: Sequence[Rule]

    @classmethod
    def of(cls, document: Document) -> "PolicySource":
        spec = validate(document, PolicyFile)
        return cls(document, rules_of(spec.policy, document), gated_of(spec.gated, document))


@dataclass(frozen=True)
class Options:
    """What holds for every scenario of one command."""

    flags: Source[Settings] = field(default_factory=lambda: inline("flags"))
    defaults: Defaults | None = None
    policies: Sequence[PolicySource] = ()
    """That of `--policy`, and those under which a resumed conversation was parked."""
    auto: Literal["approve", "reject"] | None = None
    offline: bool = False
    """Nothing will be sent, so no URL and no variable needs to be set."""
    not_scenarios: Sequence[Path] = ()
    is_chat: bool = False
    is_audit: bool = False
    variables: Mapping[str, Definition] = field(default_factory=dict)
    """Those of `--var`."""

    @classmethod
    def load(
        cls,
        flags: Source[Settings],
        config: Path | None = None,
        policy: Path | None = None,
        auto: Literal["approve", "reject"] | None = None,
        offline: bool = False,
        variables: Sequence[str] = (),
    ) -> "Options":
        defaults = Defaults(config)
        policies = [PolicySource.of(Document.read(policy))] if policy else []
        others = [path.resolve() for path in (config, policy) if path]
        given = {name: Definition(value) for name, value in flags.spec.vars.items()}
        given.update(map(from_flag, variables))
        return cls(flags, defaults, policies, auto, offline, others, variables=given)

    @property
    def policy_file_rules(self) -> list[Rule]:
        return [rule for policy in self.policies for rule in policy.rules]

    def defaults_for(self, scenario: Source[Settings]) -> Sequence[Source[Settings]]:
        """The signoff.yaml files that apply to a scenario, whole, the nearest first."""
        if scenario.defaults is not None:
            return scenario.defaults
        return self.defaults_beside(scenario.document)

    def defaults_beside(self, document: Document) -> Sequence[Source[Settings]]:
        return self.defaults.for_folder(os.path.split(document.file)[0]) if self.defaults else ()
