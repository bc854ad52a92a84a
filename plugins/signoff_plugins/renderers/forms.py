"""Forms for input requests, built from a JSON Schema."""

import json
from contextlib import suppress
from dataclasses import replace

from rich.text import Text

from signoff import ABSENT, Decision, InteractiveBlock, Json, Obj, PauseBlock, Prompt, dig, misfit

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_TYPE_HINTS = {"boolean": "y/n", "integer": "a whole number", "number": "a number", "string": ""}


async def ask(block: InteractiveBlock, prompt: Prompt) -> Decision:
    prompt.show(block)
    original = prompt.original
    schema = original.pause.schema if isinstance(original, PauseBlock) else None
    if not schema:
        caution = 'The server gave no schema. Enter JSON or text; its code may take "no" for a yes.'
        prompt.show(Text(caution, "yellow"))
    return await complete(Decision("answered"), schema or {}, prompt)


async def complete(decision: Decision, schema: Obj, prompt: Prompt) -> Decision:
    """The decision with its answer filled in, or a cancel."""
    cancel = {} if prompt.objection(Decision("cancelled")) else {"c": "cancel"}
    if cancel:
        prompt.show(Text("Enter /cancel to cancel.", "dim"))
    form = _Form(schema, prompt, can_cancel=bool(cancel))
    while True:
        try:
            decision = replace(decision, answer=await form.fill())
        except _Cancelled:
            return Decision("cancelled")
        # A last look, so that no run of Enters over defaults can send anything.
        prompt.show(Text(json.dumps(decision.answer, ensure_ascii=False), "cyan"))
        if objection := prompt.objection(decision):
            prompt.show(Text(f"That cannot be sent: {objection}.", "red"))
        send = {} if objection else {"y": "send"}
        key = await prompt.choose(send | {"e": "edit"} | cancel)
        if key != "e":
            return decision if key == "y" else Decision("cancelled")


class _Cancelled(Exception):
    """The person entered /cancel in a field."""


class _Form:
    """Asks for each field of a schema in turn. Filled again, it starts from the last answers."""

    def __init__(self, schema: Obj, prompt: Prompt, can_cancel: bool) -> None:
        self._schema, self._prompt, self._can_cancel = schema, prompt, can_cancel
        self._definitions = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
        self._typed: dict[str, str] = {}
        """What was entered last time, to start from."""

    async def fill(self) -> Json:
        properties, required = self._schema.get("properties"), self._schema.get("required")
        if not (isinstance(properties, dict) and properties):
            return await self._ask_field("Answer", self._schema, required=True)
        values = {}
        for name, field in properties.items():
            is_required = isinstance(required, list) and name in required
            values[name] = await self._ask_field(name, field, is_required)
        return {name: value for name, value in values.items() if value is not ABSENT}

    async def _ask_field(self, name: str, schema: Json, required: bool) -> Json:
        field = self._unwrap(schema)
        title = field.get("title") or name
        self._describe(title, field)
        label = _label(title, field, required)
        default = field.get("default", ABSENT)
        earlier = self._typed.get(name, "")
        while True:
            typed = self._typed[name] = (await self._prompt.line(label, earlier)).strip()
            earlier = ""
            if typed == "/cancel" and self._can_cancel:
                raise _Cancelled
            if not typed and default not in (ABSENT, None):
                return default
            if not typed and not required:
                return ABSENT
            value = _parse(typed, _type_of(field), _choices(field))
            problem = self._problem_with(value, field) if typed else "this is required"
            if problem is None:
                return value
            self._prompt.show(Text(problem, "red"))

    def _describe(self, title: str, field: Obj) -> None:
        """Show the field's description and its numbered choices, if it has them."""
        if description := field.get("description"):
            self._prompt.show(Text(f"{title}: {description}", "dim"))
        for number, choice in _numbered(_choices(field)).items():
            self._prompt.show(Text(f"  {number}. {_as_typed(choice)}"))

    def _problem_with(self, value: Json, field: Obj) -> str | None:
        """Why the person must enter the field again, if they must."""
        problem = misfit(value, field | self._definitions)
        if problem is None or problem.startswith("the schema"):  # no retyping cures that
            return None
        hint = _TYPE_HINTS.get(_type_of(field))
        return f"Enter {hint}." if hint and " is not of type " in problem else problem

    def _unwrap(self, schema: Json) -> Obj:
        """A field's schema without the wrapping that pydantic gives references and optionals."""
        field: Obj = schema if isinstance(schema, dict) else {}
        options = field.get("anyOf")
        not_null = (
            [o for o in options if dig(o, "type") != "null"] if isinstance(options, list) else []
        )
        if len(not_null) == 1 and isinstance(not_null[0], dict):
            field = not_null[0] | {key: value for key, value in field.items() if key != "anyOf"}
        path = str(field.get("$ref")).split("/")[1:]
        target = dig(self._definitions, *path) if path else None
        if isinstance(target, dict):
            field = target | {key: value for key, value in field.items() if key != "$ref"}
        return field


def _label(title: str, field: Obj, required: bool) -> str:
    """The text before the cursor, such as `Count (a whole number, default 1): `."""
    choices = _choices(field)
    if numbered := _numbered(choices):
        expected = f"1-{len(numbered)}"
    else:
        expected = " or ".join(map(_as_typed, choices))
    if not expected:
        expected = _TYPE_HINTS.get(_type_of(field), "JSON" if field else "")
    if_empty = _if_left_empty(field.get("default", ABSENT), required)
    hint = ", ".join(filter(None, [expected, if_empty]))
    return f"{title} ({hint}): " if hint else f"{title}: "


def _type_of(field: Obj) -> str:
    """The field's JSON type, or nothing if it has none or several."""
    kind = field.get("type")
    return kind if isinstance(kind, str) else ""


def _if_left_empty(default: Json, required: bool) -> str:
    if default in (ABSENT, None, ""):
        return "" if required else "optional"
    if isinstance(default, bool):
        return "default y" if default else "default n"
    return f"default {_as_typed(default)}"


def _choices(field: Obj) -> list[Json]:
    options = field.get("oneOf")
    if isinstance(options, list) and all(dig(option, "const") is not None for option in options):
        return [option["const"] for option in options]
    return field["enum"] if isinstance(field.get("enum"), list) else []


def _numbered(choices: list[Json]) -> dict[str, Json]:
    """The choices by number. Empty if one is itself a number, and could pass for another."""
    if any(_as_typed(choice).isdigit() for choice in choices):
        return {}
    return {str(number): choice for number, choice in enumerate(choices, 1)}


def _parse(typed: str, kind: str, choices: list[Json]) -> Json:
    by_text = _numbered(choices) | {_as_typed(choice): choice for choice in choices}
    if typed in by_text:
        return by_text[typed]
    if kind == "boolean":
        return _BOOLEANS.get(typed.lower(), typed)
    if kind != "string" and typed.lstrip("-") not in ("NaN", "Infinity"):
        with suppress(ValueError):
            return json.loads(typed)
    return typed


def _as_typed(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
