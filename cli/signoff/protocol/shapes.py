"""Strict validators for the wire types of ag-ui-protocol.

Its models are made for producers: they keep unknown fields, coerce values and accept null
anywhere. A consumer must do none of that, so each event's shape is derived from its model.
"""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ag_ui.core import BaseEvent, Event
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import SchemaValidator
from pydantic_core import core_schema as core

from signoff.values import ABSENT, Json, Obj

EVENT_MODELS: dict[str, type[BaseEvent]] = {
    model.model_fields["type"].default.value: model for model in get_args(get_args(Event)[0])
}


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
def _model_shape(model: type[BaseModel]) -> core.CoreSchema:
    fields = {}
    for name, field in model.model_fields.items():
        # Constants have a default in the models, but must be on the wire.
        required = field.is_required() or field.default is not None
        shape = _shape(field.annotation, [field])
        if not required and shape["type"] == "any":
            shape = core.no_info_plain_validator_function(_not_null)
        fields[field.alias or name] = core.typed_dict_field(shape, required=required)
    is_patch_op = "op" in fields  # RFC 6902 allows further members
    return core.typed_dict_schema(
        fields, extra_behavior="allow" if is_patch_op else "forbid", config={"strict": True}
    )


def _shape(annotation: Any, notes: list[FieldInfo]) -> core.CoreSchema:
    origin, members = get_origin(annotation), get_args(annotation)
    limits = {
        name: getattr(limit, name)
        for note in notes
        for limit in note.metadata
        for name in ("ge", "le", "min_length", "pattern")
        if hasattr(limit, name)
    }
    if origin is Annotated:
        return _shape(members[0], [*notes, *members[1:]])
    if origin in (Union, UnionType):
        return _union([member for member in members if member is not NoneType], notes)
    if origin is Literal:
        return core.literal_schema([getattr(member, "value", member) for member in members])
    if origin is list:
        return core.list_schema(_shape(members[0], []), **limits)
    if origin is dict:
        return core.dict_schema()
    if annotation is int:
        return core.no_info_before_validator_function(_whole, core.int_schema(**limits))
    if annotation is str:
        return core.str_schema(**limits)
    if annotation is bool:
        return core.bool_schema()
    return core.any_schema() if annotation is Any else _model_shape(annotation)


def _union(members: list[Any], notes: list[FieldInfo]) -> core.CoreSchema:
    if len(members) == 1:
        return _shape(members[0], notes)
    for note in notes:
        if isinstance(key := note.discriminator, str):
            choices = {model.model_fields[key].default: _model_shape(model) for model in members}
            return core.tagged_union_schema(choices, key)
    return core.union_schema([_shape(member, []) for member in members])


def _not_null(value: Json) -> Json:
    if value is None:
        raise ValueError("an optional field must be left out, not null")
    return value


def _whole(value: Json) -> Json:
    return int(value) if isinstance(value, float) and value.is_integer() else value
