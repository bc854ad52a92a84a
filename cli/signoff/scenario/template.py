"""A scenario file with `${name}` in it, and how each case and each capture fills it in."""

import glob
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from signoff.errors import UsageError, did_you_mean
from signoff.matching.operators import Operators
from signoff.matching.syntax import COMPARISONS, capture_in, is_operators, literally
from signoff.redaction import MASK
from signoff.scenario.definitions import Variables
from signoff.scenario.document import Document, KeyPath, Node
from signoff.scenario.variables import PLACEHOLDER, VARIABLE
from signoff.values import Json, as_text

_ENVIRONMENT_KEYS = ("url", "headers", "effects", "forwarded_props")
_NOT_A_NAME = re.compile(r"(?<!\\)\$\{(?![A-Za-z_]\w*\})[^}]{0,40}\}")
_QUOTING: dict[str, Callable[[str], str]] = {
    "regex": re.escape,
    "search": re.escape,
    "glob": glob.escape,
    "tool": glob.escape,
}
# What stands for a capture until there is one, so that the file can be checked before it runs.
_STAND_INS: dict[str, Json] = {
    **dict.fromkeys((*COMPARISONS, "times", "tokens"), 0),
    "in": [],
    "exists": True,
    "edit": {},
    "state": {},
}


@dataclass(frozen=True)
class Template:
    """A file with the variables of one case. A part that uses a capture is filled in again."""

    document: Document
    variables: Variables
    first_captured: Mapping[str, int] | None = None
    """For each capture, the first turn that can use it. With None, unknown names stay as text."""
    operators: Operators = field(default_factory=dict)
    """Those that plugins add. Only captures need them."""
    _captures_used: dict[KeyPath, list[str]] = field(default_factory=dict)
    """By each part of the file: those that are used in it or below it."""

    def fill(self, captured: Mapping[str, Json], part: KeyPath = ()) -> Document:
        """The document, or only a part of it, filled in. A missing capture gets a stand-in."""
        return self.document.rewritten(partial(self._fill, captured), self._fill_key, part)

    def captures_in(self, *part: Any) -> list[str]:
        """The captures that a part of the file uses. It must have been filled in once."""
        return self._captures_used.get(part, [])

    def _fill(self, captured: Mapping[str, Json], node: Node, path: KeyPath) -> Node:
        text, values = node.value, self.variables.values
        if "${" not in text or _is_left_alone(path):
            return node
        if self.first_captured is not None and (odd := _NOT_A_NAME.search(text)):
            message = rf"`{odd[0]}` is not a variable's name. For plain text, write `\${{`"
            raise UsageError(message, self.document.place(path))
        if path == ("name",):  # it reaches file names and pytest, where nothing is masked
            for name in self.variables.secret_names:
                text = text.replace(f"${{{name}}}", MASK)
        whole = VARIABLE.fullmatch(text)
        if whole and whole[1] in values and not isinstance(values[whole[1]], str):
            return _as_node(values[whole[1]], self.variables.text(whole[1]), node, path)
        operator = _operator_at(self.document.value, path, self.operators)
        added = self.operators.get(operator or "")
        quote = added.quote if added else _QUOTING.get(operator or "", str)
        if whole and quote is str and self._is_capture(whole[1], path):
            if whole[1] not in captured:
                return Node(_STAND_INS.get(path[-1], text), node.line)
            value = captured[whole[1]]
            matcher = value if operator == "equals" or added else literally(value)
            return _as_node(matcher, as_text(value), node, path)

        def part(found: re.Match[str]) -> str:
            if not (found[1] and self._is_capture(found[1], path)):
                return self._variable(path, found)
            if found[1] not in captured:
                return "*" if operator == "tool" else found[0]
            return quote(as_text(captured[found[1]]))

        return Node(PLACEHOLDER.sub(part, text), node.line)

    def _fill_key(self, key: str, path: KeyPath) -> str:
        if "${" not in key or _is_left_alone(path):
            return key
        for name in VARIABLE.findall(key.replace("\\${", "")):
            if self._is_capture(name, path):
                message = f"`{name}` is a capture, so it can be a value and not a key"
                raise UsageError(message, self.document.place(path))
        return PLACEHOLDER.sub(partial(self._variable, path), key)

    def _variable(self, path: KeyPath, found: re.Match[str]) -> str:
        name, variables = found[1], self.variables
        if path[0] not in _ENVIRONMENT_KEYS:
            return variables.text(name) if name in variables.values else found[0].lstrip("\\")
        # These keys are filled in once more, from the environment.
        if name not in variables.values:
            return found[0]
        text = variables.text(name)
        return text if name in variables.incomplete else text.replace("${", "\\${")

    def _is_capture(self, name: str, path: KeyPath) -> bool:
        """Whether a name is a capture. Raises UsageError if it is unknown, or out of place."""
        captures = self.first_captured
        if captures is None or name in self.variables.values:
            return False
        place = self.document.place(path)
        if name not in captures:
            if path[0] in _ENVIRONMENT_KEYS:
                return False
            hint = did_you_mean(name, [*self.variables.values, *captures]) or (
                f'. To read the environment, add `vars: {{{name}: "${{{name}}}"}}`. '
                r"For plain text, write `\${`"
            )
            raise UsageError(f"no variable or capture is named `{name}`{hint}", place)
        key = path[2] if path[0] == "turns" and len(path) > 2 else f"/{path[0]}"
        if key not in ("say", "state", "if", "policy", "expect", "/policy", "/expect"):
            reach = "a turn's `say`, `state` and `if`, rules, expectations and commands"
            raise UsageError(f"`{name}` cannot be used here: a capture reaches only {reach}", place)
        if path[0] == "turns" and path[1] < captures[name]:
            raise UsageError(f"`{name}` is used before a turn has captured it", place)
        for depth in range(len(path) + 1):
            used = self._captures_used.setdefault(path[:depth], [])
            if name not in used:
                used.append(name)
        return True


def _as_node(value: Json, text: str, placeholder: Node, path: KeyPath) -> Node:
    """A value in the place of `${name}`. A scalar keeps its text, for keys that take only text."""
    if path[0] == "turns" and path[2:] == ("say",):
        return Node(text, placeholder.line)
    if isinstance(value, str | dict | list):
        return Node(value, placeholder.line)
    return Node(value, placeholder.line, text, is_plain=True)


def _is_left_alone(path: KeyPath) -> bool:
    """Commands get values through their environment, so that no value can become shell text."""
    match path:
        case ("vars" | "cases" | "before" | "after", *_) | ("effects", "run"):
            return True
        case ("expect", "check", _, "run") | ("turns", _, "expect" | "if", "check", _, "run"):
            return True
    return False


def _operator_at(root: Json, path: KeyPath, added: Operators) -> str | None:
    """How the text at a path is matched: by an operator, or as a `tool`. Data gives `equals`."""
    match path[2:] if path[0] == "turns" else path:
        case ("say" | "state", *_) | ("policy", _, "edit" | "answer" | "reason", *_):
            return "equals"
        case ("policy", _, "tool") | ("expect" | "if", "calls" | "no_calls", *_, int()) if (
            "args" not in path and "result" not in path and "in" not in path
        ):
            return "tool"
        case ("expect" | "if", "calls" | "no_calls" | "approvals", *_, int(), "tool") if (
            "args" not in path and "result" not in path
        ):
            return "tool"
    operator, holder = None, root
    parent_key: Any = None
    for key in path:
        if parent_key != "args" and (is_operators(holder, added) or capture_in(holder, added)):
            if key == "equals" or key in added:  # all that is below is its operand
                return str(key)
            operator = key
        else:
            operator = None
        holder, parent_key = holder[key], key
    return operator
