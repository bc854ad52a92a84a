"""Telling what kind of file something is, without validating it."""

import json
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from signoff.errors import UsageError
from signoff.files import LOG, PARKED, read_text, starts_like
from signoff.scenario.document import MAX_FILE_BYTES, Document
from signoff.scenario.format import ScenarioSpec

_OUR_KEYS = set(ScenarioSpec.model_fields)
# Many other formats have these keys too, so they tell nothing.
_COMMON_KEYS = {"name", "tags", "plugins", "settings", "timeout", "state", "context", "messages"}
_COMMON_KEYS |= {"description", "vars", "cases", "before", "after", "skip", "parallel"}
_KEY_OF_A_TURN = re.compile(r"""(?im)(^|[-{,])[ \t]*["']?(turns|say|expect)["']?[ \t]*:""")
_UNINDENTED_KEY = re.compile(r"""(?m)^(?:- +)?["']?([\w.-]+)["']?[ \t]*:""")


def is_something_else(path: Path) -> bool:
    """Whether a YAML file is plainly not meant as a scenario. In doubt, it is meant as one."""
    try:
        text = read_text(path, MAX_FILE_BYTES)
    except UsageError:
        return False
    if _KEY_OF_A_TURN.search(text):
        return False
    # Templates, custom tags and files of several documents do not parse here.
    keys = _keys(text) or set(_UNINDENTED_KEY.findall(text))
    if any(_resembles(key, {"turns"}) for key in keys):
        return False
    ours = {key for key in keys if _resembles(key, _OUR_KEYS - _COMMON_KEYS)}
    others = {key for key in keys - ours if not _resembles(key, _COMMON_KEYS)}
    return len(others) > len(ours)


def is_input(path: Path) -> bool:
    """Whether a file holds a scenario, defaults, rules, a recording, a conversation or a log."""
    if starts_like(path, PARKED) or starts_like(path, LOG):
        return True
    try:
        keys = _keys(read_text(path, MAX_FILE_BYTES))
    except UsageError:
        return False
    return bool(keys & {"turns", "exchanges"}) or bool(keys and keys <= _OUR_KEYS)


def has_variables(document: Document) -> bool:
    return isinstance(document.value, dict) and bool(document.value.keys() & {"vars", "cases"})


def may_capture(document: Document) -> bool:
    is_mapping = isinstance(document.value, dict)
    return is_mapping and ("capture" in document.source or "(?P<" in document.source)


def _resembles(key: str, names: set[str]) -> bool:
    return bool(get_close_matches(key.lower(), names, cutoff=0.8))


def _keys(text: str) -> set[str]:
    """The keys at the top of a JSON or YAML mapping. Empty for anything else."""
    value = None
    try:
        value = json.loads(text)  # far quicker than YAML, for a large report
    except (ValueError, RecursionError):
        with suppress(UsageError):
            value = Document.parse("", text).value
    return set(value) if isinstance(value, dict) else set()
