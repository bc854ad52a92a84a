"""Masking a finished drawing, for renderers that work with a block's real text."""

import copy
from collections.abc import Iterator
from dataclasses import is_dataclass

from pydantic import BaseModel
from rich.console import RenderableType
from rich.syntax import Syntax
from rich.text import Text

from signoff.blocks.block import Block
from signoff.blocks.context import Context
from signoff.redaction import Redactor
from signoff.sanitize import visible
from signoff.terminal.cleaning import printable


class LateMasking:
    """Masks each text of a drawing before rich wraps it, which could part a secret in two."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._is_needed = False
        self._secret_lines = Redactor()

    def start(self, real: Block, clean: Block) -> None:
        """A renderer has asked for this block's real text."""
        if self._redactor.is_idle:
            return
        self._is_needed = True
        # A diff takes a secret of several lines apart, so each line must be known by itself.
        shown = set(map(printable, _lines(clean, set())))
        for line in set(_lines(real, set())):
            if visible(line) not in shown:
                self._secret_lines.add(line.strip())
                self._secret_lines.add(visible(line).strip())

    def masked(self, part: RenderableType) -> RenderableType:
        if not self._is_needed:
            return part
        if isinstance(part, str):
            return self._mask(part)
        if isinstance(part, Syntax):
            part = copy.copy(part)
            part.code = self._mask(part.code)
        return self._mask_text(part) if isinstance(part, Text) else part

    def _mask(self, text: str) -> str:
        return self._secret_lines.text(self._redactor.text(text))

    def _mask_text(self, text: Text) -> Text:
        masked = self._mask(text.plain)
        if masked == text.plain:
            return text
        old_lines, new_lines = text.split("\n", allow_blank=True), masked.split("\n")
        if len(old_lines) != len(new_lines):
            return text.blank_copy(masked)
        return text.blank_copy("\n").join(
            old if old.plain == new else Text(new, old.spans[0].style if old.spans else "")
            for old, new in zip(old_lines, new_lines, strict=True)
        )


def _lines(value: object, seen: set[int]) -> Iterator[str]:
    """The lines of all the texts in a block."""
    if isinstance(value, str):
        yield from value.split("\n")
    elif id(value) not in seen:
        seen.add(id(value))
        for part in _parts(value):
            yield from _lines(part, seen)


def _parts(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    has_fields = isinstance(value, Block | BaseModel) or is_dataclass(value)
    if not has_fields or isinstance(value, type | Context):
        return []
    fields = getattr(value, "__dict__", {})
    parts = [part for name, part in fields.items() if name not in ("batch", "continues")]
    return [*parts, getattr(value, "args", None)]  # a call parses them only when it is asked
