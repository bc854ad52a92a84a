"""Checking values against JSON Schemas that come from a server or a scenario.

jsonschema is imported on use, because most runs validate nothing and the import takes 50 ms.
"""

from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from signoff.regexes import Unfinished
from signoff.values import Json, Obj, dump, parse, shorten


def flaw(schema: Obj) -> str | None:
    """Why this is not a valid schema; None if it is."""
    validator = _validator(dump(schema))
    return validator if isinstance(validator, str) else None


def misfit(value: Json, schema: Obj) -> str | None:
    """Why the value does not fit the schema, or why that cannot be known; None if it fits."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    validator = _validator(dump(schema))
    if isinstance(validator, str):
        return validator
    try:
        error = best_match(validator.iter_errors(value))
    except Unfinished as why:
        return f"a `pattern` of the schema cannot be evaluated: {why}"
    except Unresolvable as unresolvable:
        return f"the schema refers to {unresolvable.ref}, and signoff fetches no schemas"
    except Exception as broken:  # such as a $ref to itself
        return _invalid(broken)
    return (error and _at(".".join(map(str, error.absolute_path)), shorten(error.message))) or None


def explain(error: ValidationError) -> str:
    """A pydantic error in one line."""
    return "; ".join(
        _at(".".join(map(str, found["loc"])), found["msg"].removeprefix("Value error, "))
        for found in error.errors()[:3]
    )


@lru_cache(maxsize=256)
def _validator(schema_json: bytes) -> Any:
    """A validator, or the words for why there can be none."""
    from jsonschema.validators import Draft202012Validator, validator_for
    from referencing import Registry

    from signoff.schema_keywords import FORMATS, corrected_validator

    try:
        schema = parse(schema_json)
        draft: Any = validator_for(schema, default=Draft202012Validator)
        draft.check_schema(schema, format_checker=FORMATS)
        # An empty registry has no way to retrieve, so a remote $ref is never fetched.
        return corrected_validator(draft, schema, Registry())
    except Exception as broken:  # a broken schema can make jsonschema raise nearly anything
        return _invalid(broken)


def _invalid(error: Exception) -> str:
    return "the schema is invalid: " + shorten(str(error).partition("\n")[0])


def _at(path: str, message: str) -> str:
    return f"{path}: {message}" if path else message
