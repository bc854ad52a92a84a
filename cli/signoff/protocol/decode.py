"""One frame's data into one valid event: parse, translate, strip, validate."""

import json
import re
from collections import defaultdict

from pydantic_core import ValidationError, from_json

from signoff.protocol.retired import Translator
from signoff.protocol.shapes import EVENT_MODELS, VALIDATORS, strip_unknown
from signoff.protocol.violation import Violation, Warn
from signoff.values import ABSENT, Json, Obj, brief, dump, join_surrogates, map_text, parse

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_ERROR_WORD = re.compile("error|fail|exception", re.IGNORECASE)
_TEXT_KEY = re.compile(
    "error|exception|message$|msg|detail|reason$|text|data|content", re.IGNORECASE
)


class Decoder:
    """Turns the frames of one response into events. Raises Violation for an invalid one."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._translator = Translator(warn)
        self._first_halves: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.dropped_error: str | None = None
        """What the last event said that had an unknown type and looked like an error."""

    def decode(self, data: str) -> Obj | None:
        """None stands for an event that must be dropped."""
        try:
            # values.parse, inlined: this runs for every event.
            event = from_json(data, allow_inf_nan=False, cache_strings="keys")
        except ValueError as error:
            event = self._parse_with_surrogates(data, error)
        try:
            return VALIDATORS[event["type"]](event)
        except (ValidationError, KeyError, TypeError):
            return self._repair(event)

    def _repair(self, event: Json) -> Obj | None:
        if not (isinstance(event, dict) and isinstance(event.get("type"), str) and event["type"]):
            raise Violation("HTTP-4", f"an event must be an object with a type: {brief(event, 80)}")
        self._translator.translate(event)
        event_type = event["type"]
        if event_type not in EVENT_MODELS:
            self._drop(event)
            return None
        removed: list[str] = []
        event = strip_unknown(event, removed)
        for path in removed:
            self._warn("PRO-3", f"removed the unknown {path} from {event_type}")
        if event is ABSENT:
            return None
        try:
            return VALIDATORS[event_type](event)
        except ValidationError as error:
            # Of a union's errors, the deepest is about the member that was meant.
            found = max(error.errors(), key=lambda each: len(each["loc"]))
            path = "/".join(map(str, found["loc"]))
            raise Violation("PRO-5", f"/{path} is missing or invalid: {found['msg']}") from None

    def _drop(self, event: Obj) -> None:
        """Warn of an event of an unknown type. Gateways report their errors in such events."""
        message = f"an event of the unknown type {event['type']}"
        names = [event["type"], *(key for key, value in event.items() if value)]
        is_error = any(map(_ERROR_WORD.search, names))
        text = _text_in(event) if is_error or "message" in event else ""
        if text and (is_error or not self.dropped_error):
            self.dropped_error = f"{message}, which said: {text}"
        self._warn("PRO-2", f"dropped {self.dropped_error if text and is_error else message}")

    def _parse_with_surrogates(self, data: str, error: ValueError) -> Json:
        """JavaScript servers can cut a delta between the two halves of a character."""
        try:
            if not _SURROGATE_ESCAPE.search(data):
                raise error
            event = json.loads(data)
            if isinstance(event, dict) and isinstance(event.get("delta"), str):
                self._carry_half(event)
            return parse(dump(map_text(event, join_surrogates)))
        except (ValueError, RecursionError):
            message = f"an event must be JSON ({error}): {brief(data, 80)}"
            raise Violation("HTTP-4", message) from None

    def _carry_half(self, event: Obj) -> None:
        held = self._first_halves[str(event.get("type"))]
        # A chunk may leave out its id, and then continues the latest item.
        item = str(event.get("messageId") or event.get("toolCallId") or next(reversed(held), ""))
        delta = held.pop(item, None) or held.pop("", "")
        delta += event["delta"]
        if "\ud800" <= delta[-1:] <= "\udbff":
            delta, held[item] = delta[:-1], delta[-1]
        event["delta"] = delta


def _text_in(value: Json) -> str:
    """The text of an error, in whichever of the usual shapes it comes."""
    if isinstance(value, dict):
        value = [member for key, member in value.items() if _TEXT_KEY.search(key)]
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text_in, value)))
    return value if isinstance(value, str) else ""
