"""Expanding a file with variables, cases or captures into one scenario for each case."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from signoff.errors import UsageError
from signoff.matching.near import is_slip
from signoff.plugins.registry import built_in_plugins
from signoff.redaction import CREDENTIAL_NAME, MASK, Redactor
from signoff.scenario.captures import AnyOperator, find_captures
from signoff.scenario.definitions import Definition, Variables, definitions_in
from signoff.scenario.document import Document
from signoff.scenario.format import Parameters, ScenarioSpec, Settings
from signoff.scenario.layer import Case, Source, errors_in_case
from signoff.scenario.recognition import has_variables, may_capture
from signoff.scenario.sources import Options, name_of
from signoff.scenario.template import Template
from signoff.scenario.validation import validate
from signoff.scenario.variables import VARIABLE
from signoff.values import Obj, as_text, dig, dump, shorten


class Expansion:
    """What the cases of one file share. It is worked out once, since the file grows with them."""

    def __init__(self, document: Document, options: Options) -> None:
        self._document, self._files = document, options.defaults_beside(document)
        self._layers = [document, *(file.document for file in self._files)]
        self._has_own_variables = has_variables(document)
        if self._has_own_variables:
            validate(document, Parameters)
        self._body = document.without({"cases"}) if self._has_own_variables else document
        self._may_capture = may_capture(document)
        self._definitions: dict[str, Definition] = {}
        for layer in reversed(self._layers):
            self._definitions |= definitions_in(layer, ("vars",), dig(layer.value, "vars"))
        self._definitions |= options.variables
        skip = dig(document.value, "skip")
        is_surely_skipped = bool(skip) and not VARIABLE.search(str(skip))
        self._is_lenient = options.offline or is_surely_skipped
        self._redactor = Redactor(_redacted_keys(self._layers))
        declaring = (options.flags.document, *self._layers)
        has_plugins = any(dig(each.value, "plugins") for each in declaring)
        self._operators = AnyOperator() if has_plugins else built_in_plugins().operators

    def scenarios(self) -> list[Source[ScenarioSpec]]:
        sources = [self._scenario(case) for case in _cases(self._document)]
        _name_the_cases(sources)
        return sources

    def _scenario(self, case: Case | None) -> Source[ScenarioSpec]:
        own = definitions_in(self._document, ("cases",), case.values) if case else {}
        refuse_misspelt_variables(own, self._definitions, self._layers)
        with errors_in_case(case):
            variables = Variables(self._definitions | own, self._is_lenient)
        variables.secret_names.update(filter(self._redactor.is_masked_key, variables.values))
        with errors_in_case(case, variables):
            source = self._fill_in(variables)
            defaults = [_fill_in_defaults(file, variables) for file in self._files]
        return replace(source, variables=variables, case=case, defaults=defaults)

    def _fill_in(self, variables: Variables) -> Source[ScenarioSpec]:
        body, captures = self._body, {}
        if self._may_capture:  # it is filled in first, since a variable can hold the matcher
            captures = find_captures(Template(body, variables).fill({}).value, self._operators)
        if clash := min(variables.values.keys() & captures.keys(), default=None):
            message = f"`{clash}` is both a variable and a capture. Rename one"
            raise UsageError(message, variables.definitions[clash].place or body.place())
        # `--var` and signoff.yaml serve many files, so they count only in those that use them.
        if self._has_own_variables or captures or _uses_any(body, variables):
            template = Template(body, variables, captures, built_in_plugins().operators)
            return Source.filled(template, ScenarioSpec)
        return Source.of(validate(body, ScenarioSpec), body)


def refuse_misspelt_variables(
    given: Mapping[str, Definition], known: Collection[str], documents: Sequence[Document]
) -> None:
    """A misspelt name would leave the real variable at its default, and test that instead."""
    for name in (each for each in given if each not in known):
        meant = next((each for each in known if is_slip(name, each)), None)
        if meant and not any(re.search(rf"\$\{{?{name}\b", each.source) for each in documents):
            message = f"nothing uses the variable `{name}` (did you mean `{meant}`?)"
            raise UsageError(message, given[name].place)


def _redacted_keys(layers: Sequence[Document]) -> list[str]:
    lists = (dig(layer.value, "redact") for layer in layers)
    return [str(key) for keys in lists if isinstance(keys, list) for key in keys]


def _fill_in_defaults(file: Source[Settings], variables: Variables) -> Source[Settings]:
    document = file.template.document if file.template else file.document
    if not _uses_any(document, variables):
        return file
    return Source.filled(Template(document, variables), Settings)


def _uses_any(document: Document, variables: Variables) -> bool:
    is_mapping = isinstance(document.value, dict)
    return is_mapping and not variables.values.keys().isdisjoint(VARIABLE.findall(document.source))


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
    scalars = {name: value for name, value in values.items() if not isinstance(value, dict | list)}
    shown = scalars or values
    return shorten(", ".join(f"{name}={as_text(value)}" for name, value in shown.items()), 80)
