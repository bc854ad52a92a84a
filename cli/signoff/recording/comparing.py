"""Comparing what a replay would send with what was recorded."""

import difflib
import json

from signoff.matching.masked import fits_around
from signoff.redaction import MASK
from signoff.scenario.resolve import Scenario
from signoff.scenario.variables import VARIABLE
from signoff.values import Json, Obj, copy_of, dump, map_text, same


def start_of(scenario: Scenario) -> Obj:
    """What a scenario sends before its first message. A replay needs no variable's value."""
    setup = scenario.setup
    values = [v.value for v in scenario.variables if v.used_in[0] == "forwarded_props" and v.value]

    def without_variables(text: str) -> str:
        return MASK if text in values else VARIABLE.sub(MASK, text)

    start = {
        "state": setup.state,
        "messages": setup.messages,
        "context": setup.context,
        "forwarded_props": map_text(setup.forwarded_props, without_variables),
        "turn_states": {str(t.index + 1): t.state for t in scenario.turns if t.state},
    }
    return {key: value for key, value in copy_of(start).items() if value not in ({}, [])}


def agrees(recorded: Json, sent: Json) -> bool:
    """Whether two values are equal, if a mask on either side stands for anything.

    A replay is not told the secrets, so it can compare no closer.
    """
    return same(recorded, sent, or_else=_differs_only_by_masks)


def _differs_only_by_masks(recorded: Json, sent: Json) -> bool:
    if isinstance(recorded, dict) and isinstance(sent, dict):  # a key may be masked
        return agrees(list(map(list, recorded.items())), list(map(list, sent.items())))
    if isinstance(recorded, str) and isinstance(sent, str):
        return _text_agrees(recorded, sent)
    has_a_container = isinstance(recorded, dict | list) or isinstance(sent, dict | list)
    return MASK in (recorded, sent) and not has_a_container


def _text_agrees(recorded: str, sent: str) -> bool:
    if MASK not in recorded and MASK not in sent:
        return False
    try:  # masking writes JSON anew, and turns a number into text
        return agrees(json.loads(recorded), json.loads(sent))
    except ValueError:
        return fits_around(recorded.split(MASK), sent) or fits_around(sent.split(MASK), recorded)


def diff(recorded: Obj, sent: Obj) -> str:
    """A unified diff of the two, indented for a message."""
    before, after = (dump(each, indent=2).decode().split("\n") for each in (recorded, sent))
    lines = difflib.unified_diff(before, after, "recorded", "sent", lineterm="", n=4)
    return "\n".join(f"  {line}" for line in lines if not line.startswith("@@"))
