"""The JSON Schema keywords that jsonschema reads as Python does, and not as the standard says.

Numbers are decimal, so 19.99 is a multiple of 0.01. Patterns are ECMAScript's, so `\\p{L}` works.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.jsonschema import specification_with
from regress import Regex, RegressError

from signoff.regexes import is_found, is_found_by_ecmascript

_Errors = Iterator[ValidationError]
_ESCAPED_PUNCTUATION = re.compile(r"\\([ -/:-@\[-`{-~])")

FORMATS = FormatChecker(formats=())
"""For checking a schema itself."""


def corrected_validator(draft: Any, schema: Any, registry: Registry[Any]) -> Any:
    """A validator of this draft with the keywords below. It takes `$schema` out of the schema."""
    specification = specification_with(draft.ID_OF(draft.META_SCHEMA))
    _drop_draft_name(specification.create_resource(schema), draft)
    return _corrected(draft)(schema, registry=registry)


def _drop_draft_name(resource: Resource[Any], draft: Any) -> None:
    """Wherever it meets `$schema`, jsonschema goes back to its own keywords."""
    schema = resource.contents
    if isinstance(schema, dict) and validator_for(schema, default=draft) is draft:
        schema.pop("$schema", None)
        for inner in resource.subresources():
            _drop_draft_name(inner, draft)


@lru_cache
def _corrected(draft: Any) -> Any:
    keywords = {
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
    }
    return extend(draft, keywords)  # type: ignore[no-untyped-call]


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> _Errors:
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> _Errors:
    if validator.is_type(value, "string") and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> _Errors:
    if validator.is_type(value, "object"):
        for pattern, inner in patterns.items():
            for key in value:
                if _matches(pattern, key):
                    yield from validator.descend(value[key], inner, path=key, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> _Errors:
    """jsonschema's own check, told by name of the keys that `patternProperties` covers."""
    if validator.is_type(value, "object"):
        patterns = schema.get("patternProperties", ())
        covered = [key for key in value if any(_matches(each, key) for each in patterns)]
        known = {"properties": dict.fromkeys([*schema.get("properties", ()), *covered])}
        check = Draft202012Validator.VALIDATORS["additionalProperties"]
        yield from check(validator, allowed, value, known)


@FORMATS.checks("regex", raises=(re.error, RegressError))
def _is_pattern(pattern: object) -> bool:
    return not isinstance(pattern, str) or _compile(pattern) is not None


def _matches(pattern: str, text: str) -> bool:
    return _compile(pattern)(text)


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Callable[[str], bool]:
    """The pattern's search function, in the first dialect that can read it."""
    # Unicode mode refuses needless escapes such as `\_`, which every other dialect takes.
    strict = _ESCAPED_PUNCTUATION.sub(lambda found: f"\\x{ord(found[1]):02x}", pattern)
    with suppress(RegressError):
        Regex(strict, "u")
        return partial(is_found_by_ecmascript, strict, "u")
    try:
        re.compile(pattern)  # Python servers write `(?i)` and `\Z`
        return partial(is_found, pattern)
    except re.error:
        if "\\p" in pattern.lower():  # outside Unicode mode it would stand for the letter p
            raise
        Regex(pattern)  # browsers also take the likes of `[\w-.]`
        return partial(is_found_by_ecmascript, pattern, "")
