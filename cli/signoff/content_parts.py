"""What a UI action returned, as the content of a tool message."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from signoff.attachments import MEDIA_PARTS
from signoff.schemas import explain
from signoff.values import Json, Obj, as_text, dig


def as_content(returned: object) -> str | list[Obj]:
    """Content parts in wire form if it has any. Otherwise text as it is, and the rest as JSON."""
    items = list(returned) if isinstance(returned, list | tuple) else [returned]
    has_a_model = any(map(_is_part_model, items))
    if not (has_a_model or any(map(_looks_like_media, items))):
        return as_text(returned)

    adapter = _parts_adapter()
    texts_as_parts = [{"type": "text", "text": i} if isinstance(i, str) else i for i in items]
    try:
        parts = adapter.validate_python(texts_as_parts, extra="forbid")
    except ValidationError as error:
        if has_a_model:
            raise TypeError(f"it mixed content parts with other things: {explain(error)}") from None
        return as_text(returned)
    wire: list[Obj] = adapter.dump_python(parts, mode="json", by_alias=True, exclude_none=True)
    return wire


@cache
def _parts_adapter() -> TypeAdapter[Any]:
    from ag_ui.core import ContentPart  # here, to keep it out of start-up

    return TypeAdapter(list[ContentPart])


def _is_part_model(item: object) -> bool:
    is_from_ag_ui = type(item).__module__.startswith("ag_ui.")
    return is_from_ag_ui and getattr(item, "type", None) in ("text", *MEDIA_PARTS)


def _looks_like_media(item: Json) -> bool:
    """A mapping with only text could as well be ordinary data, so that alone does not count."""
    return dig(item, "type") in MEDIA_PARTS and isinstance(dig(item, "source"), dict)
