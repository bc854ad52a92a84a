"""The parts of a scenario that are played: its turns, its expectations and its commands."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from signoff.attachments import Attachment
from signoff.core.rule import Rule
from signoff.errors import Place, UsageError
from signoff.scenario.document import Document, KeyPath
from signoff.scenario.format import Expect, TurnSpec
from signoff.scenario.layer import rules_of
from signoff.values import Obj


@dataclass(frozen=True)
class Command:
    """A shell command. It runs in the folder of the file that has it."""

    text: str
    folder: Path
    place: Place | None

    @classmethod
    def at(cls, text: str, document: Document, *path: object) -> "Command":
        place = document.place(path) if document.source else None
        return cls(text, Path(document.file).parent.absolute(), place)


@dataclass(frozen=True)
class Expectation:
    """An `expect` or an `if`, and where it is written."""

    spec: Expect
    document: Document
    path: KeyPath

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(self.spec.model_fields_set)

    def place(self, *path: object) -> Place:
        return self.document.place((*self.path, *path))


@dataclass(frozen=True)
class TurnPlan:
    """One turn of a scenario: what to say, its rules and what to expect."""

    say: str
    rules: Sequence[Rule] = ()
    expect: Expectation | None = None
    condition: Expectation | None = None
    state: Obj | None = None
    """A merge patch."""
    attachments: Sequence[Attachment] = ()
    index: int = 0
    place: Place = field(default_factory=lambda: Place("", 1))

    @classmethod
    def of(cls, spec: TurnSpec, document: Document, index: int) -> "TurnPlan":
        path = ("turns", index)

        def expectation(given: Expect | None, key: str) -> Expectation | None:
            return Expectation(given, document, (*path, key)) if given else None

        try:
            attachments = [Attachment.of(Path(document.file).parent / each) for each in spec.attach]
        except UsageError as error:
            raise UsageError(error.message, document.place((*path, "attach"))) from None
        return cls(
            say=spec.say,
            rules=rules_of(spec.policy, document, *path),
            expect=expectation(spec.expect, "expect"),
            condition=expectation(spec.condition, "if"),
            state=spec.state,
            attachments=attachments,
            index=index,
            place=document.place(path),
        )

    @property
    def expects(self) -> frozenset[str]:
        return self.expect.keys if self.expect else frozenset()
