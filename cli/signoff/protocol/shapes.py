"""Strict validators for AG-UI's wire types.

`shapes.json` has each type's fields. `make shapes` derives it from the models of ag-ui-protocol.
Those are not used here: they keep unknown fields, coerce values and accept null anywhere, which a
consumer must not do, and importing them would add a third to the start-up.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

from signoff.values import ABSENT, Json, Obj, parse

_SHAPES = parse(Path(__file__).with_suffix(".json").read_bytes())

EVENT_MODELS: dict[str, str] = _SHAPES["events"]
"""Each type of event, with the name of its class in `ag_ui.core`."""


class _Validators(dict[str, Callable[[Json], Obj]]):
    """By event type, each built when it is first needed."""

    def __missing__(self, event_type: str) -> Callable[[Json], Obj]:
        self[event_type] = SchemaValidator(_model_shape(EVENT_MODELS[event_type])).validate_python
        return self[event_type]


VALIDATORS = _Validators()


def strip_unknown(event: Json, removed: list[str]) -> Json:
    """The event less what AG-UI 1.0 does not know (PRO-3, PRO-4); ABSENT if nothing is left."""
    return _strip(event, _model_shape(EVENT_MODELS[event["type"]]), "", removed)


def _strip(value: Json, shape: Any, path: str, removed: list[str]) -> Json:
    match shape["type"], value:
        case "typed-dict", dict():
            kept = {}
            for key, item in value.items():
                field = shape["fields"].get(key)
                if field is None and shape["extra_behavior"] == "forbid":
                    removed.append(f"{path}/{key}")
                    continue
                if field is not None:
                    item = _strip(item, field["schema"], f"{path}/{key}", removed)
                if item is not ABSENT:
                    kept[key] = item
                elif field["required"]:
                    return ABSENT
            return kept
        case "list", list():
            inner = shape["items_schema"]
            items = (_strip(item, inner, f"{path}/{n}", removed) for n, item in enumerate(value))
            return [item for item in items if item is not ABSENT]
        case "union", list():  # text, or a list of parts
            return _strip(value, shape["choices"][-1], path, removed)
        case "tagged-union", dict() if isinstance(tag := value.get(shape["discriminator"]), str):
            if tag in shape["choices"]:
                return _strip(value, shape["choices"][tag], path, removed)
        case "literal", str() if len(shape["expected"]) > 1 and value not in shape["expected"]:
            pass
        case _:
            return value
    removed.append(path)
    return ABSENT


@cache
def _model_shape(name: str) -> core.CoreSchema:
    fields = {}
    for key, field in _SHAPES["models"][name].items():
        is_required = not key.endswith("?")
        shape = _shape(field)
        if shape["type"] == "any" and not is_required:
            shape = core.no_info_plain_validator_function(_not_null)
        fields[key.removesuffix("?")] = core.typed_dict_field(shape, required=is_required)
    is_patch_op = "op" in fields  # RFC 6902 allows further members
    return core.typed_dict_schema(
        fields, extra_behavior="allow" if is_patch_op else "forbid", config={"strict": True}
    )


def _shape(field: Obj) -> core.CoreSchema:
    match field:
        case {"model": name}:
            return _model_shape(name)
        case {"by": key, "models": names}:
            choices = {tag: _model_shape(name) for tag, name in names.items()}
            return core.tagged_union_schema(choices, key)
        case {"either": members}:
            return core.union_schema([_shape(member) for member in members])
        case {"list": item}:
            return core.list_schema(_shape(item), min_length=field.get("min_length"))
        case {"type": "int"}:
            return core.no_info_before_validator_function(_whole, field)
    return field  # it is written as pydantic-core has it


def _not_null(value: Json) -> Json:
    if value is None:
        raise ValueError("an optional field must be left out, not null")
    return value


def _whole(value: Json) -> Json:
    return int(value) if isinstance(value, float) and value.is_integer() else value
