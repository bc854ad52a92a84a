"""The copy of a block that renderers get: secrets masked, control codes and markup escaped."""

import copy
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import Any, TypeVar

from pydantic import BaseModel

from signoff.blocks.block import Block
from signoff.blocks.calls import CallBlock
from signoff.blocks.content import StateBlock, TextBlock
from signoff.blocks.context import Context
from signoff.blocks.paused import PauseBlock
from signoff.core.call import Call
from signoff.redaction import Redactor
from signoff.sanitize import visible
from signoff.terminal.arguments import without_long_arguments
from signoff.ui_actions import UIAction
from signoff.values import as_text, parse

_T = TypeVar("_T")

# Stand-ins until the text is printed: for the `[` of rich markup, so that no renderer can obey it,
# and for the backslash of our escapes, so that quoting the text as JSON does not double it.
_BRACKET, _BACKSLASH = "\ue000", "\ue001"
# The `]` is not looked for, so that a line is cleaned alike whatever lines follow it.
_MARKUP = re.compile(r"\[(?=[a-z#/@])")
_UNCLEANED_FIELDS = ("batch", "continues", "_subscribers")


def cleaned(value: _T, redactor: Redactor) -> _T:
    """A deep copy that is safe to draw. Its text has stand-ins, which `printable` replaces."""
    clone: _T = _Cleaner(redactor).clean(value)
    return clone


def printable(text: str) -> str:
    """Cleaned text as it is finally printed."""
    return visible(text.replace(_BRACKET, "[").replace(_BACKSLASH, "\\"))


class _Cleaner:
    """Makes one cleaned copy. With `only_masks`, it masks secrets and escapes nothing."""

    def __init__(self, redactor: Redactor, only_masks: bool = False) -> None:
        self._redactor, self._only_masks = redactor, only_masks
        self._copies: dict[int, Any] = {}

    def clean(self, value: Any) -> Any:
        if type(value) is str:
            text = self._redactor.text(value)
            return text if self._only_masks else _MARKUP.sub(_BRACKET, visible(text, _BACKSLASH))
        if isinstance(value, PurePath):
            return type(value)(self.clean(str(value)))
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(map(self.clean, value))
        if isinstance(value, dict):
            return self._clean_mapping(value)
        if isinstance(value, Call):
            return self._clean_call(value)
        has_fields = isinstance(value, Block | BaseModel) or is_dataclass(value)
        if has_fields and not isinstance(value, type | Context | UIAction):
            return self._copies.get(id(value)) or self._clean_object(value)
        return value

    def _clean_call(self, call: Call) -> Call:
        # JSON is cleaned as data, so that it stays JSON.
        text = self.clean(call.arguments) if call.unreadable else as_text(self.clean(call.args))
        clone = replace(call, name=self.clean(call.name), arguments=text)
        vars(clone)["unreadable"] = self.clean(call.unreadable)
        return clone

    def _clean_mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, item in self._redactor.keys_masked(mapping).items():
            key = self.clean(key)
            while key in result:  # two keys that now look alike must not hide one another
                key += "'"
            result[key] = self.clean(item)
        return result

    def _clean_object(self, original: Any) -> Any:
        clone = self._copies[id(original)] = copy.copy(original)
        fields = getattr(clone, "__dict__", {})
        if isinstance(original, PauseBlock) and original.inner and original.message:
            fields["message"] = without_long_arguments(original.message, original.inner.call)
        if isinstance(original, StateBlock):  # a state can be large, and few renderers read it
            clone.take_state_from(lambda: self.clean(original.state))
        names = list(fields)
        if isinstance(original, BaseModel):
            fields.update(self._redactor.keys_masked(fields))
        cleaners = self._field_cleaners(original)
        fields.update({name: cleaners.get(name, self.clean)(fields[name]) for name in names})
        if isinstance(original, Block) and not self._only_masks:
            masker = _Cleaner(self._redactor, only_masks=True)
            fields["_read_uncleaned"] = cache(lambda: masker.clean(original))
        return clone

    def _field_cleaners(self, original: Any) -> dict[str, Callable[[Any], Any]]:
        """What to do, in place of `clean`, with the fields that need something else."""
        cleaners: dict[str, Callable[[Any], Any]] = dict.fromkeys(
            _UNCLEANED_FIELDS, lambda same: same
        )
        cleaners["_forward"] = lambda _: None  # drawing a block must not decide it
        if isinstance(original, TextBlock):
            cleaners["pieces"] = self._clean_prose
        if isinstance(original, CallBlock):
            cleaners["result"] = self._clean_result
        return cleaners

    def _clean_prose(self, pieces: list[str]) -> list[str]:
        text = "".join(pieces)
        return [self.clean(text if self._only_masks else text.expandtabs(4))]

    def _clean_result(self, result: Any) -> Any:
        """Clean a tool's result. JSON stays JSON, and is as harmless once it has been parsed."""
        with suppress(ValueError):
            if isinstance(result, str) and isinstance(inner := parse(result), dict | list | str):
                return as_text(self.clean(inner))
        return self.clean(result)
