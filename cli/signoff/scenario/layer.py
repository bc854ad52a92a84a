"""One layer of settings: the flags, a scenario or a signoff.yaml."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from signoff.core.rule import Rule
from signoff.errors import Place
from signoff.plugins.finding import is_file
from signoff.scenario.document import Document
from signoff.scenario.format import GatedCall, RuleSpec, Settings

APPROVING_RULES = "approving rules"

SettingsT = TypeVar("SettingsT", bound=Settings, covariant=True)
_Spec = TypeVar("_Spec", bound=Settings)


@dataclass(frozen=True)
class Source(Generic[SettingsT]):
    """Validated settings, and the document that they were read from."""

    spec: SettingsT
    document: Document
    rules: Sequence[Rule]
    gated: Sequence[Rule]
    withheld: Set[str] = frozenset()
    """What does not apply: keys, kinds of its plugins' parts, or APPROVING_RULES."""
    whole: "Source[Settings] | None" = None
    """The source as it was before anything was withheld."""

    @staticmethod
    def of(spec: _Spec, document: Document) -> "Source[_Spec]":
        rules = rules_of(spec.policy, document)
        return Source(spec, document, rules, gated_of(spec.gated, document))

    def without(self, withheld: Set[str]) -> "Source[SettingsT]":
        kept = {key: value for key, value in self.spec.given().items() if key not in withheld}
        spec = self.spec.model_construct(set(kept), **kept)
        rules = [rule for rule in self.rules if not (rule.allows and APPROVING_RULES in withheld)]
        return Source(spec, self.document.without(withheld), rules, self.gated, withheld, self)

    def place(self, *path: Any) -> Place | None:
        return self.document.place(path) if self.document.source else None

    def plugin(self, name: str) -> str:
        """A plugin's name, or its file's absolute path."""
        return str((Path(self.document.file).parent / name).resolve()) if is_file(name) else name


def rules_of(specs: Sequence[RuleSpec], document: Document, *path: Any) -> list[Rule]:
    return [
        Rule(document.place((*path, "policy", n)), **spec.given()) for n, spec in enumerate(specs)
    ]


def gated_of(entries: Sequence[str | GatedCall], document: Document) -> list[Rule]:
    """Each entry as a rule that asks, since such a rule is read broadly."""
    keys = [{"tool": entry} if isinstance(entry, str) else entry.given() for entry in entries]
    return [Rule(document.place(("gated", n)), "ask", **each) for n, each in enumerate(keys)]
