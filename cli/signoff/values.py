"""JSON values: reading, writing, comparing and patching them."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, Final, TypeAlias

from pydantic_core import from_json, to_json

Json: TypeAlias = Any
Obj: TypeAlias = dict[str, Any]


class Absent(Enum):
    """Stands for "no value" wherever null is a value."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


def parse(text: str | bytes) -> Json:
    """Raise ValueError for anything but JSON nested at most 200 deep."""
    return from_json(text, allow_inf_nan=False, cache_strings="keys")


def dump(value: Json, indent: int | None = None) -> bytes:
    return to_json(value, indent=indent, inf_nan_mode="null")


def as_text(value: Json) -> str:
    """Text as it is, anything else as JSON."""
    return value if isinstance(value, str) else dump(value).decode()


def result_text(result: Json) -> str | None:
    """A tool's result, which is text or a list of content parts, as text."""
    if not isinstance(result, list):
        return None if result is None else str(result)
    return "\n".join(part.get("text", f"[{part['type']}]") for part in result)


def copy_of(value: Json) -> Json:
    """A deep copy. Through JSON, since that is many times quicker than `copy.deepcopy`."""
    return parse(dump(value))


def brief(value: Json, limit: int = 300) -> str:
    """A value as one line of a message."""
    return shorten(dump(value).decode(), limit)


def shorten(text: str, limit: int = 300) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters)"


def join_surrogates(text: str) -> str:
    """Text with each UTF-16 surrogate pair as one character, and U+FFFD for a lone half."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def same(left: Json, right: Json, *, or_else: Callable[[Json, Json], bool] | None = None) -> bool:
    """Equality as JSON has it: `true` is not `1`.

    `or_else` gets each innermost pair of parts that differ, and can let them pass.
    """
    if isinstance(left, dict) and isinstance(right, dict):
        if left.keys() == right.keys():
            return all(same(item, right[key], or_else=or_else) for key, item in left.items())
    elif isinstance(left, list) and isinstance(right, list):
        if len(left) == len(right):
            return all(same(item, right[n], or_else=or_else) for n, item in enumerate(left))
    elif isinstance(left, bool) == isinstance(right, bool) and left == right:
        return True
    return or_else is not None and or_else(left, right)


def map_text(value: Json, change: Callable[[str], str]) -> Json:
    """A copy of the value with every string changed, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return value


def mappings_in(value: Json) -> Iterator[Obj]:
    """Every mapping in a value, at any depth."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from mappings_in(item)


def merge_patch(target: Json, patch: Json) -> Json:
    """Apply an RFC 7396 merge patch, leaving the target as it was."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def patch_between(before: Json, after: Json) -> Json:
    """The merge patch that turns one value into the other."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = (k for k, value in after.items() if not same(before.get(k, ABSENT), value))
    removed = dict.fromkeys(key for key in before if key not in after)
    return {key: patch_between(before.get(key), after[key]) for key in changed} | removed


def dig(value: Json, *path: str) -> Json:
    """What lies at a path of keys, or None. For JSON of a shape that nobody promised."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
