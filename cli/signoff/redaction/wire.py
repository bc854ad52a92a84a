"""Masking AG-UI's own objects: events, messages, tools and requests.

Only their data is masked. A secret or a `redact` key that happens to equal one of the protocol's
words must not make them invalid.
"""

from signoff.redaction.redactor import Redactor
from signoff.values import Json, Obj

_FIXED = {"type", "role", "status", "subtype", "outcome", "op", "expiresAt"}
_NAMES = {"id", "name", "reason", "activityType"}
_OBJECTS = {"outcome", "function", "input", "source"}
_LISTS = {
    *("interrupts", "messages", "toolCalls", "content", "usage"),
    *("tools", "context", "resume", "results"),
}
_PATCHES = {"delta", "patch"}
_SCHEMAS = {"responseSchema", "parameters"}
_SCHEMA_WORDS = {"type", "required", "format", "$ref"}
_MAY_BE_A_NUMBER = {"snapshot", "state", "value", "result", "payload"}


def masked_wire(value: Json, redactor: Redactor) -> Json:
    """A masked copy of an object of the protocol, or of a list of them."""
    if isinstance(value, list):
        return [masked_wire(item, redactor) for item in value]
    if not isinstance(value, dict):
        return redactor.value(value)
    return {redactor.name(key): _masked_field(key, item, redactor) for key, item in value.items()}


def _masked_field(key: str, value: Json, redactor: Redactor) -> Json:
    """One masked field of a protocol object. Its key says how much of it is data."""
    if isinstance(value, str) and key in _FIXED:
        return value if _is_a_word(value) or key == "expiresAt" else redactor.name(value)
    if isinstance(value, str) and (key in _NAMES or key.endswith(("Id", "Name"))):
        return redactor.name(value)
    if isinstance(value, list) and key.endswith("Ids"):
        return [_masked_field("id", item, redactor) for item in value]
    if isinstance(value, list) and key in _PATCHES:
        return [_masked_operation(each, redactor) for each in value]
    if key in (_LISTS if isinstance(value, list) else _OBJECTS):
        return masked_wire(value, redactor)
    if key in _SCHEMAS:
        return _masked_schema(value, redactor)
    if isinstance(value, int | float) and key not in _MAY_BE_A_NUMBER:
        return value  # a time or a count
    return redactor.value(value)


def _is_a_word(text: str) -> bool:
    """Whether it is written as the protocol's words are: `assistant`, `RUN_STARTED`."""
    return text.replace("_", "").isalpha() and (text.islower() or text.isupper())


def _masked_operation(operation: Json, redactor: Redactor) -> Json:
    """One masked step of a JSON patch, whose value belongs to the last key of its path."""
    if not isinstance(operation, dict):
        return redactor.value(operation)
    masked: Obj = masked_wire(operation, redactor)
    if "value" in operation:
        at_its_path = {str(operation.get("path")): operation["value"]}
        [masked["value"]] = redactor.value(at_its_path).values()
    return masked


def _masked_schema(schema: Json, redactor: Redactor) -> Json:
    """A masked JSON Schema. It names the `redact` keys without having their values."""
    if isinstance(schema, list):
        return [_masked_schema(item, redactor) for item in schema]
    if not isinstance(schema, dict):
        return redactor.text(schema) if isinstance(schema, str) else schema
    masked = {}
    for key, item in schema.items():
        is_fixed = key in _SCHEMA_WORDS and not isinstance(item, dict)
        masked[redactor.name(key)] = item if is_fixed else _masked_schema(item, redactor)
    return masked
