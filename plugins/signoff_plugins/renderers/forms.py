"""Forms for input requests, built from a JSON Schema."""

import json
from contextlib import suppress
from dataclasses import replace

from rich.text import Text

from signoff import ABSENT, Decision, InteractiveBlock, Json, Obj, PauseBlock, Prompt, dig, misfit

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_HINTS = {"boolean": "y/n", "integer": "a whole number", "number": "a number", "string": ""}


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
    pass


class _Form:
    def __init__(self, schema: Obj, prompt: Prompt, can_cancel: bool) -> None:
        self._schema, self._prompt, self._can_cancel = schema, prompt, can_cancel
        self._definitions = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
        self._typed: dict[str, str] = {}
        """What was entered last time, to start from."""

    async def fill(self) -> Json:
        properties, required = self._schema.get("properties"), self._schema.get("required")
        if not (isinstance(properties, dict) and properties):
            return await self._field("Answer", self._schema, required=True)
        values = {
            name: await self._field(name, field, isinstance(required, list) and name in required)
            for name, field in properties.items()
        }
        return {name: value for name, value in values.items() if value is not ABSENT}

    async def _field(self, name: str, schema: Json, required: bool) -> Json:
        field = self._plain(schema)
        title = field.get("title") or name
        if description := field.get("description"):
            self._prompt.show(Text(f"{title}: {description}", "dim"))
        choices = _choices(field)
        numbered = _numbered(choices)
        for number, choice in numbered.items():
            self._prompt.show(Text(f"  {number}. {_as_typed(choice)}"))
        options = f"1-{len(numbered)}" if numbered else " or ".join(map(_as_typed, choices))
        default = field.get("default", ABSENT)
        kind = field.get("type") if isinstance(field.get("type"), str) else None
        hints = [
            options or _HINTS.get(kind or "", "JSON" if field else ""),
            _if_left_empty(default, required),
        ]
        hint = ", ".join(filter(None, hints))
        label = f"{title}{f' ({hint})' if hint else ''}: "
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
            value = _read(typed, kind, choices)
            problem = misfit(value, field | self._definitions) if typed else "this is required"
            if problem is None or problem.startswith("the schema"):  # no retyping cures that
                return value
            if typed and " is not of type " in problem and _HINTS.get(kind or ""):
                problem = f"Enter {_HINTS[kind or '']}."
            self._prompt.show(Text(problem, "red"))

    def _plain(self, schema: Json) -> Obj:
        """A field's schema without the wrapping that pydantic gives references and optionals."""
        field: Obj = schema if isinstance(schema, dict) else {}
        options = field.get("anyOf")
        real = [o for o in options if dig(o, "type") != "null"] if isinstance(options, list) else []
        if len(real) == 1 and isinstance(real[0], dict):
            field = real[0] | {key: value for key, value in field.items() if key != "anyOf"}
        target = dig(self._definitions, *str(field.get("$ref")).split("/")[1:] or [""])
        if isinstance(target, dict):
            field = target | {key: value for key, value in field.items() if key != "$ref"}
        return field


def _if_left_empty(default: Json, required: bool) -> str:
    if default in (ABSENT, None, ""):
        return "" if required else "optional"
    shown = ("y" if default else "n") if isinstance(default, bool) else _as_typed(default)
    return f"default {shown}"


def _choices(field: Obj) -> list[Json]:
    options = field.get("oneOf")
    if isinstance(options, list) and all(dig(option, "const") is not None for option in options):
        return [option["const"] for option in options]
    return field["enum"] if isinstance(field.get("enum"), list) else []


def _numbered(choices: list[Json]) -> dict[str, Json]:
    """Empty if a choice is itself a number, which could be taken for another's."""
    if any(_as_typed(choice).isdigit() for choice in choices):
        return {}
    return {str(number): choice for number, choice in enumerate(choices, 1)}


def _read(typed: str, kind: str | None, choices: list[Json]) -> Json:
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
