"""A case's variables: those of `cases`, `--var` and `vars`, and their values."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from signoff.errors import Place, UsageError, did_you_mean
from signoff.redaction import CREDENTIAL_NAME
from signoff.redaction.credentials import in_settings, in_url
from signoff.scenario.document import Document, KeyPath, scalar
from signoff.scenario.variables import PLACEHOLDER, VARIABLE, expand
from signoff.values import Json, Obj, as_text


@dataclass(frozen=True)
class Definition:
    """A variable as it is defined, before the names in its value are filled in."""

    value: Json
    written: str | None = None
    """A scalar as it was typed, so that 1.10 stays 1.10 inside text."""
    place: Place | None = None
    """None for one from `--var` or from Python, which is taken as it is."""
    reads_environment: bool = False


def definitions_in(document: Document, path: KeyPath, mapping: Obj) -> dict[str, Definition]:
    return {
        name: Definition(node.value, node.text, document.at(node.line), path == ("vars",))
        for name, node in document.children(mapping).items()
    }


def from_flag(flag: str) -> tuple[str, Definition]:
    """`NAME=VALUE`, where the value is a YAML scalar."""
    name, equals, text = flag.partition("=")
    if not (equals and VARIABLE.fullmatch(f"${{{name}}}")):
        raise UsageError("--var takes NAME=VALUE, with letters, digits and _ in the name")
    if re.fullmatch(r"""'([^']|'')*'|"([^"\\]|\\.)*\"""", text):
        return name, Definition(Document.parse("--var", f"[{text}]").value[0])
    return name, Definition(text and scalar(text), text)


@dataclass
class Variables:
    """Each variable's value. A value in a file can use the other variables."""

    definitions: Mapping[str, Definition] = field(default_factory=dict)
    lenient: bool = False
    """Whether a name that is not set in the environment is left as it is."""
    secrets: set[str] = field(default_factory=set)
    secret_names: set[str] = field(default_factory=set)
    """The variables that hold a credential, or would if it were set."""
    incomplete: set[str] = field(default_factory=set)
    """The variables in which such a name was left."""

    def __post_init__(self) -> None:
        self.values = {name: self._value((name,)) for name in self.definitions}

    def text(self, name: str) -> str:
        return self._as_text(name, self.values[name])

    def _as_text(self, name: str, value: Json) -> str:
        definition = self.definitions[name]
        is_as_typed = definition.written is not None and value is definition.value
        return str(definition.written) if is_as_typed else as_text(value)

    def _value(self, trail: tuple[str, ...]) -> Json:
        """The value of the last name. Those before it are the variables that use it."""
        definition = self.definitions[trail[-1]]
        if definition.place is None:
            found = {
                *in_settings({trail[-1]: definition.value}),
                *_url_credentials(definition.value),
            }
            self.secrets |= found
            self.secret_names.update(trail if found else ())
            return definition.value
        return self._filled(definition.value, trail)

    def _filled(self, value: Json, trail: tuple[str, ...]) -> Json:
        if isinstance(value, list):
            return [self._filled(item, trail) for item in value]
        if isinstance(value, dict):
            is_a_command = value.keys() <= {"run", "output"}
            left_to_the_shell = "run" if is_a_command else None
            return {
                k: v if k == left_to_the_shell else self._filled(v, trail) for k, v in value.items()
            }
        if not (isinstance(value, str) and "${" in value):
            return value
        if (whole := VARIABLE.fullmatch(value)) and self._is_defined(whole[1], trail):
            return self._value((*trail, whole[1]))
        return PLACEHOLDER.sub(lambda found: self._part(found[1], trail), value)

    def _part(self, name: str | None, trail: tuple[str, ...]) -> str:
        if name is None:
            return "${"
        if self._is_defined(name, trail):
            return self._as_text(name, self._value((*trail, name)))
        definition = self.definitions[trail[-1]]
        if not definition.reads_environment:
            hint = did_you_mean(name, self.definitions.keys() - set(trail))
            raise UsageError(f"no other variable is named `{name}`{hint}", definition.place)
        read: dict[str, str] = {}
        text: str = expand(f"${{{name}}}", definition.place, read, self.lenient)
        if not read:
            self.incomplete.update(trail)
        if any(map(CREDENTIAL_NAME.search, (name, *trail))):
            self.secret_names.update(trail)
            self.secrets.update(read.values())
        self.secrets.update(_url_credentials(text))
        return text

    def _is_defined(self, name: str, trail: tuple[str, ...]) -> bool:
        return name in self.definitions and name not in trail


def _url_credentials(value: Json) -> list[str]:
    """The password of a database's URL, say, whatever its variable is called."""
    with suppress(ValueError):
        if isinstance(value, str) and "://" in value:
            return list(in_url(value))
    return []
