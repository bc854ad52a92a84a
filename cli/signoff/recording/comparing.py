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
    """A replay is not told the secrets, so a mask on either side stands for anything."""
    if isinstance(recorded, dict) and isinstance(sent, dict):
        if recorded.keys() == sent.keys():
            return all(agrees(item, sent[key]) for key, item in recorded.items())
        return agrees(list(map(list, recorded.items())), list(map(list, sent.items())))
    if isinstance(recorded, list) and isinstance(sent, list):
        return len(recorded) == len(sent) and all(map(agrees, recorded, sent))
    if isinstance(recorded, str) and isinstance(sent, str):
        return recorded == sent or _text_agrees(recorded, sent)
    if MASK in (recorded, sent):
        return not any(isinstance(each, dict | list) for each in (recorded, sent))
    return same(recorded, sent)


def _text_agrees(recorded: str, sent: str) -> bool:
    if MASK not in recorded and MASK not in sent:
        return False
    try:  # masking writes JSON anew, and turns a number into text
        return agrees(json.loads(recorded), json.loads(sent))
    except ValueError:
        return fits_around(recorded.split(MASK), sent) or fits_around(sent.split(MASK), recorded)


def diff(recorded: Obj, sent: Obj) -> str:
    before, after = (dump(each, indent=2).decode().split("\n") for each in (recorded, sent))
    lines = difflib.unified_diff(before, after, "recorded", "sent", lineterm="", n=4)
    return "\n".join(f"  {line}" for line in lines if not line.startswith("@@"))
