"""Reading a scenario file into its cases: one scenario for each set of variables."""

from pathlib import Path

from signoff.scenario.document import Document
from signoff.scenario.format import ScenarioSpec
from signoff.scenario.layer import Source
from signoff.scenario.recognition import has_variables, may_capture
from signoff.scenario.sources import Options
from signoff.scenario.validation import validate
from signoff.values import Obj


def read_cases(
    path: Path, options: Options, overrides: Obj | None = None
) -> list[Source[ScenarioSpec]]:
    """The scenarios in a file: one, unless it has `cases`. `overrides` replace its keys."""
    document = Document.read(path)
    if overrides and isinstance(document.value, dict):
        document = document.updated(overrides)
    files = options.defaults_beside(document)
    inherits_variables = options.variables or any(file.spec.vars for file in files)
    if inherits_variables or has_variables(document) or may_capture(document):
        from signoff.scenario.expansion import Expansion  # a plain file does without its imports

        return Expansion(document, options).scenarios()
    return [Source.of(validate(document, ScenarioSpec), document)]
