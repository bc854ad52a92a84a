"""Writes protocol/shapes.json from the models of ag-ui-protocol: `make shapes`."""

import json
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ag_ui.core import Event

from tests.support import ROOT

FILE = ROOT / "cli/signoff/protocol/shapes.json"
_PLAIN = {int: "int", str: "str", bool: "bool", dict: "dict", Any: "any"}


def text():
    """The file's content, with a line for each field. A `?` marks one that is optional."""
    models = {}
    classes = get_args(get_args(Event)[0])
    events = {each.model_fields["type"].default.value: _add(each, models) for each in classes}

    def mapping(items, indent, write):
        lines = (f"{indent}  {json.dumps(key)}: {write(value)}" for key, value in items.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"

    written_events = mapping(events, "  ", json.dumps)
    written_models = mapping(models, "  ", lambda fields: mapping(fields, "    ", json.dumps))
    return f'{{\n  "events": {written_events},\n  "models": {written_models}\n}}\n'


def _add(model, models):
    fields = models[model.__name__] = {}
    for name, field in model.model_fields.items():
        # Constants have a default in the models, but must be on the wire.
        is_required = field.is_required() or field.default is not None
        key = (field.alias or name) + ("" if is_required else "?")
        fields[key] = _shape(field.annotation, [field], models)
    return model.__name__


def _shape(annotation, notes, models):
    origin, members = get_origin(annotation), get_args(annotation)
    limits = {
        name: getattr(limit, name)
        for note in notes
        for limit in note.metadata
        for name in ("ge", "le", "min_length", "pattern")
        if hasattr(limit, name)
    }
    if origin is Annotated:
        return _shape(members[0], [*notes, *members[1:]], models)
    if origin in (Union, UnionType):
        return _union([member for member in members if member is not NoneType], notes, models)
    if origin is Literal:
        return {"type": "literal", "expected": [getattr(m, "value", m) for m in members]}
    if origin is list:
        return {"list": _shape(members[0], [], models), **limits}
    if plain := _PLAIN.get(origin or annotation):
        return {"type": plain, **limits}
    return {"model": _add(annotation, models)}


def _union(members, notes, models):
    if len(members) == 1:
        return _shape(members[0], notes, models)
    for note in notes:
        if isinstance(key := note.discriminator, str):
            names = {each.model_fields[key].default: _add(each, models) for each in members}
            return {"by": key, "models": names}
    return {"either": [_shape(member, [], models) for member in members]}


if __name__ == "__main__":
    FILE.write_text(text())
