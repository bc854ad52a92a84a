"""Checking a document against the format, with errors that read like a compiler's."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from signoff.errors import UsageError, did_you_mean
from signoff.matching.operators import Operators
from signoff.matching.syntax import Checker
from signoff.plugins.registry import built_in_plugins
from signoff.scenario.document import Document
from signoff.scenario.typos import check_matcher, check_tool
from signoff.values import Json, brief

SpecT = TypeVar("SpecT", bound=BaseModel)

_KINDS: dict[type, str] = {dict: "a mapping", list: "a list", str: "text"}
_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
}


def validate(document: Document, model: type[SpecT]) -> SpecT:
    """Read a document. An unknown operator passes for now, since a plugin may provide it."""
    _keep_text(document)
    checker = Checker(built_in_plugins().operators, knows_all=False)
    spec = _validated(document, model, checker)
    document.has_unknown_operators = checker.met_unknown
    _check_rules(document)
    return spec


def check_operators(document: Document, model: type[BaseModel], operators: Operators) -> None:
    """Check a valid document again, once the plugins of a scenario that uses it are known."""
    if document.has_unknown_operators or operators.keys() != built_in_plugins().operators.keys():
        _validated(document, model, Checker(operators))


def _validated(document: Document, model: type[SpecT], checker: Checker) -> SpecT:
    try:
        return model.model_validate(document.value, context=checker)
    except ValidationError as error:
        raise _errors(document, model, error.errors()) from None


def _check_rules(document: Document) -> None:
    root = document.value
    for gated in _at(root, "gated"):
        for node in document.children(gated).values():
            check_tool(document, node)
    rules = (*_at(root, "policy", "*"), *_at(root, "turns", "*", "policy", "*"))
    for rule in (*rules, *_at(root, "gated", "*")):
        for key, node in document.children(rule).items():
            if key == "tool":
                check_tool(document, node)
            elif key in ("args", "message", "value"):
                check_matcher(document, node)


def _errors(document: Document, model: type[BaseModel], found: list[ErrorDetails]) -> UsageError:
    # A misspelt key also makes the right one seem missing.
    typos = {each["loc"][:-1] for each in found if each["type"] == "extra_forbidden"}
    found = [each for each in found if each["type"] != "missing" or each["loc"][:-1] not in typos]
    first, *more = (_error(document, model, each) for each in found[:10])
    first.message += "".join(f"\n{other}" for other in more)
    return first


def _error(document: Document, model: type[BaseModel], found: ErrorDetails) -> UsageError:
    path = [part for part in found["loc"] if not str(part).startswith("|")]
    name = next((f"`{part}`" for part in reversed(path) if isinstance(part, str)), "the file")
    came = "nothing" if found["input"] is None else brief(found["input"], 80)
    if path[:1] == ["headers"] or isinstance(found["input"], dict | list):
        came = _KINDS.get(type(found["input"]), came)
    if path and isinstance(path[-1], int):
        name = f"each item of {name}"
    match found["type"]:
        case "extra_forbidden":
            keys = _keys_at(model, path[:-1])
            hint = did_you_mean(path[-1], keys) or f"; the keys here are {', '.join(keys)}"
            if path[-1] == "in_order":
                hint = ". It goes under `calls`: `calls: {in_order: [...]}`"
            message = f"unknown key {name}{hint}"
        case "missing":
            message = f"{name} is missing"
        case "literal_error":
            options = found["ctx"]["expected"].replace("'", "")
            hint = did_you_mean(found["input"], options.replace(" or ", ", ").split(", "))
            message = f"{name} must be {options}, not {came}{hint}"
        case "value_error":
            message = found["msg"].removeprefix("Value error, ")
        case "too_short" | "string_too_short":
            message = f"{name} must not be empty"
        case kind if kind in _EXPECTED:
            message = f"{name} must be {_EXPECTED[kind]}, not {came}"
        case _:
            message = f"{name} {found['msg'].removeprefix('Input ')}, not {came}"
    return UsageError(message, document.place(path))


def _keys_at(model: type[BaseModel], path: list[Any]) -> list[str]:
    """The keys that the format allows at a path."""
    models = [model]
    for part in path:
        if isinstance(part, str):
            annotations = [_annotations(each).get(part) for each in models]
            models = [inner for each in annotations for inner in _models_in(each)] or models
    return list(dict.fromkeys(key for each in models for key in _annotations(each)))


def _annotations(model: type[BaseModel]) -> dict[str, Any]:
    """A model's types, by their keys as they are written in a file."""
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for member in get_args(annotation):
        yield from _models_in(member)


def _keep_text(document: Document) -> None:
    """Where only text can stand, `42` and `true` are text."""
    root, keep = document.value, document.keep_as_text
    keep(root, "name", "agent", "thread_id", "description", "before", "after")
    turns = _at(root, "turns", "*")
    for key in ("headers", "tags", "before", "after"):
        for holder in _at(root, key):
            keep(holder)
    for entry in _at(root, "context", "*"):
        keep(entry)
    for turn in turns:
        keep(turn, "say")
    for holder in (root, *turns):
        for rule in _at(holder, "policy", "*"):
            keep(rule, "reason", "message")
        for expect in (*_at(holder, "expect"), *_at(holder, "if")):
            _keep_text_in_expect(document, expect)


def _keep_text_in_expect(document: Document, expect: Json) -> None:
    keep = document.keep_as_text
    keep(expect, "text", "error")
    for check in _at(expect, "check", "*"):
        keep(check, "run")
    matchers = [*_at(expect, "text"), *_at(expect, "error")]
    for matcher in matchers:
        keep(matcher, "equals", "contains", "regex", "search", "glob", "not")
        matchers += _at(matcher, "not")
        for options in _at(matcher, "in"):
            keep(options)


def _at(value: Json, step: str, *rest: str) -> list[Json]:
    """All that is at a path of keys, where `*` stands for each item of a list."""
    if step == "*":
        found = value if isinstance(value, list) else []
    else:
        found = [value[step]] if isinstance(value, dict) and step in value else []
    return [inner for each in found for inner in _at(each, *rest)] if found and rest else found
