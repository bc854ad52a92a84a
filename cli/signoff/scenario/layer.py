"""One layer of settings: the flags, a scenario or a signoff.yaml."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from signoff.core.rule import Rule
from signoff.errors import Place, UsageError
from signoff.plugins.finding import is_file
from signoff.redaction import Redactor
from signoff.scenario.definitions import Variables
from signoff.scenario.document import Document
from signoff.scenario.format import GatedCall, RuleSpec, Settings
from signoff.scenario.template import Template
from signoff.scenario.validation import validate
from signoff.values import Obj

APPROVING_RULES = "approving rules"

SettingsT = TypeVar("SettingsT", bound=Settings, covariant=True)
_Spec = TypeVar("_Spec", bound=Settings)


@dataclass(frozen=True)
class Case:
    """One entry of `cases`."""

    number: int
    values: Obj
    """As they are written."""
    place: Place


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
    template: Template | None = None
    """What the document was filled in from, if it has variables or captures."""
    variables: Variables = field(default_factory=Variables)
    case: Case | None = None
    defaults: "Sequence[Source[Settings]] | None" = None
    """The signoff.yaml files as this case's variables fill them in."""

    @staticmethod
    def of(spec: _Spec, document: Document) -> "Source[_Spec]":
        rules = rules_of(spec.policy, document)
        return Source(spec, document, rules, gated_of(spec.gated, document))

    @staticmethod
    def filled(template: Template, model: type[_Spec]) -> "Source[_Spec]":
        document = template.fill({})
        source = Source.of(validate(document, model), document)
        return replace(source, template=template, variables=template.variables)

    def without(self, withheld: Set[str]) -> "Source[SettingsT]":
        """A copy in which these keys, kinds of plugin parts or APPROVING_RULES do not apply."""
        kept = {key: value for key, value in self.spec.given().items() if key not in withheld}
        spec = self.spec.model_construct(set(kept), **kept)
        rules = self.rules
        if APPROVING_RULES in withheld:
            rules = [rule for rule in rules if not rule.allows]
        document = self.document.without(withheld)
        return replace(
            self, spec=spec, document=document, rules=rules, withheld=withheld, whole=self
        )

    def place(self, *path: Any) -> Place | None:
        return self.document.place(path) if self.document.source else None

    def plugin(self, name: str) -> str:
        """A plugin's name, or its file's absolute path."""
        return str((self.folder / name).resolve()) if is_file(name) else name

    @property
    def folder(self) -> Path:
        return Path(self.document.file).parent


@contextmanager
def errors_in_case(case: Case | None, variables: Variables | None = None) -> Iterator[None]:
    """Add the case to an error about a file, and mask the secrets that were filled into it."""
    try:
        yield
    except UsageError as error:
        redactor = Redactor()
        for secret in variables.secrets if variables else ():
            redactor.add(secret)
        error.message = redactor.text(error.message)
        if case:
            error.message += f"\n  in case {case.number}, at {case.place}"
        raise


def rules_of(specs: Sequence[RuleSpec], document: Document, *path: Any) -> list[Rule]:
    return [
        Rule(document.place((*path, "policy", n)), number=n, **spec.given())
        for n, spec in enumerate(specs)
    ]


def gated_of(entries: Sequence[str | GatedCall], document: Document) -> list[Rule]:
    """Each entry as a rule that asks, since such a rule is read broadly."""
    keys = [{"tool": entry} if isinstance(entry, str) else entry.given() for entry in entries]
    return [Rule(document.place(("gated", n)), "ask", **each) for n, each in enumerate(keys)]
