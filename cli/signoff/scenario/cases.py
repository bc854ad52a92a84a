"""Reading a scenario file into its cases: one scenario for each set of variables."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from signoff.errors import UsageError
from signoff.matching.near import is_slip
from signoff.matching.syntax import capture_in
from signoff.plugins.registry import built_in_plugins
from signoff.redaction import CREDENTIAL_NAME, MASK, Redactor
from signoff.scenario.definitions import Definition, Variables, definitions_in
from signoff.scenario.document import Document
from signoff.scenario.format import Parameters, ScenarioSpec, Settings
from signoff.scenario.layer import Case, Source
from signoff.scenario.sources import Options, name_of
from signoff.scenario.template import Template
from signoff.scenario.validation import validate
from signoff.scenario.variables import VARIABLE
from signoff.values import Json, Obj, as_text, dig, dump, shorten


class _AnyName:
    """The operators of plugins that are not loaded yet, which could be called anything."""

    def __contains__(self, name: object) -> bool:
        return True


def read_cases(
    path: Path, options: Options, overrides: Obj | None = None
) -> list[Source[ScenarioSpec]]:
    """A file without `cases` gives one scenario. `overrides` replace its keys."""
    document = Document.read(path)
    if overrides and isinstance(document.value, dict):
        document = document.updated(overrides)
    files = options.defaults_beside(document)
    has_own = isinstance(document.value, dict) and bool(document.value.keys() & {"vars", "cases"})
    if has_own:
        validate(document, Parameters)
    definitions: dict[str, Definition] = {}
    for each in (*(file.document for file in reversed(files)), document):
        definitions |= definitions_in(each, ("vars",), dig(each.value, "vars"))
    definitions |= options.variables
    if not (has_own or definitions or _may_capture(document)):
        return [Source.of(validate(document, ScenarioSpec), document)]

    skip = dig(document.value, "skip")
    lenient = options.offline or bool(skip and not VARIABLE.search(str(skip)))
    lists = (dig(each.value, "redact") for each in (document, *(f.document for f in files)))
    redacting = Redactor(str(key) for keys in lists if isinstance(keys, list) for key in keys)
    # Filling in the list of cases once for each case would take quadratic time.
    body = document.without({"cases"}) if has_own else document
    layers = (options.flags.document, document, *(file.document for file in files))
    has_plugins = any(dig(each.value, "plugins") for each in layers)
    added = _AnyName() if has_plugins else built_in_plugins().operators
    sources = []
    for case in _cases(document):
        own = definitions_in(document, ("cases",), case.values) if case else {}
        refuse_slips(own, definitions, [document, *(file.document for file in files)])
        with explaining(case):
            variables = Variables(definitions | own, lenient)
        variables.secret_names |= {
            name for name in variables.values if redacting.is_masked_key(name)
        }
        with explaining(case, variables):
            source = _source(body, variables, has_own, added)
            defaults = [_filled_in(file, variables) for file in files]
        sources.append(replace(source, variables=variables, case=case, defaults=defaults))
    _name_the_cases(sources)
    return sources


@contextmanager
def explaining(case: Case | None, variables: Variables | None = None) -> Iterator[None]:
    """Adds the case to an error about a file, and masks the secrets that were filled into it."""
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


def refuse_slips(
    given: Mapping[str, Definition], known: Collection[str], documents: Sequence[Document]
) -> None:
    """A misspelt name would leave the real variable at its default, and test that instead."""
    for name in (each for each in given if each not in known):
        meant = next((each for each in known if is_slip(name, each)), None)
        if meant and not any(re.search(rf"\$\{{?{name}\b", each.source) for each in documents):
            words = f"nothing uses the variable `{name}` (did you mean `{meant}`?)"
            raise UsageError(words, given[name].place)


def _source(
    document: Document, variables: Variables, has_own: bool, added: Container[str]
) -> Source[ScenarioSpec]:
    captures = {}
    if _may_capture(document):  # a variable can hold a matcher that captures
        captures = _captures(Template(document, variables).fill({}).value, added)
    if clash := variables.values.keys() & captures.keys():
        words = f"`{min(clash)}` is both a variable and a capture. Rename one"
        raise UsageError(words, variables.definitions[min(clash)].place or document.place())
    # `--var` and signoff.yaml serve many files, so they count only in those that use them.
    if has_own or captures or _uses(document, variables.values):
        return Source.filled(
            Template(document, variables, captures, built_in_plugins().operators), ScenarioSpec
        )
    return Source.of(validate(document, ScenarioSpec), document)


def _filled_in(file: Source[Settings], variables: Variables) -> Source[Settings]:
    document = file.template.document if file.template else file.document
    if not _uses(document, variables.values):
        return file
    return Source.filled(Template(document, variables), Settings)


def _uses(document: Document, names: Mapping[str, Json]) -> bool:
    is_mapping = isinstance(document.value, dict)
    return is_mapping and not names.keys().isdisjoint(VARIABLE.findall(document.source))


def _cases(document: Document) -> Sequence[Case | None]:
    first_with: dict[bytes, Case] = {}
    for n, values in enumerate(dig(document.value, "cases") or ()):
        case = Case(n + 1, values, document.place(("cases", n)))
        first = first_with.setdefault(dump(sorted(values.items())), case)
        if first is not case:
            raise UsageError(f"this case is the same as the one at {first.place}", case.place)
    return list(first_with.values()) or [None]


def _name_the_cases(sources: list[Source[ScenarioSpec]]) -> None:
    """Where `name` does not tell cases apart, their values are added, and then their numbers."""
    counts = Counter(source.spec.name for source in sources)
    for source in sources:
        if source.case and (counts[source.spec.name] > 1 or not source.spec.name):
            source.spec.name = f"{name_of(source)} [{_label(source.case.values, source.variables)}]"
    counts = Counter(source.spec.name for source in sources)
    for source in sources:
        if source.case and counts[source.spec.name] > 1:
            source.spec.name += f" (case {source.case.number})"


def _label(values: Obj, variables: Variables) -> str:
    hidden = {*variables.secret_names, *filter(CREDENTIAL_NAME.search, values)}
    values = {name: MASK if name in hidden else value for name, value in values.items()}
    scalars = {name: v for name, v in values.items() if not isinstance(v, dict | list)}
    return shorten(", ".join(f"{name}={as_text(v)}" for name, v in (scalars or values).items()), 80)


def _may_capture(document: Document) -> bool:
    return isinstance(document.value, dict) and bool(re.search(r"capture|\(\?P<", document.source))


def _captures(root: Obj, added: Container[str]) -> dict[str, int]:
    """Each capture's name, with the first turn that can use it."""
    turns = root.get("turns")
    first: dict[str, int] = {}
    for n, turn in enumerate(turns if isinstance(turns, list) else ()):
        for key, from_turn in (("if", n), ("expect", n + 1)):
            for name in _names_captured_by(dig(turn, key), added):
                first.setdefault(name, from_turn)
    return first


def _names_captured_by(pattern: Json, added: Container[str]) -> Iterator[str]:
    if capture := capture_in(pattern, added):
        yield capture[0]
    if isinstance(pattern, list):
        for item in pattern:
            yield from _names_captured_by(item, added)
    for key, item in pattern.items() if isinstance(pattern, dict) else ():
        if key in ("regex", "search") and isinstance(item, str):
            yield from re.findall(r"(?<!\\)\(\?P<([A-Za-z_]\w*)>", item)
        elif key == "args" and isinstance(item, dict):  # its keys are names, never operators
            yield from _names_captured_by(list(item.values()), added)
        elif key != "equals":
            yield from _names_captured_by(item, added)
