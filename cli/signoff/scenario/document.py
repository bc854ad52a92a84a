"""YAML as JSON values with 1.2 scalars, remembering the line that each came from.

PyYAML parses. Its loaders follow YAML 1.1 (`no` is false), let a repeated key win, expand aliases
without limit and forget positions, so the values are built here from its events.
"""

import json
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import yaml

from signoff.errors import Place, UsageError
from signoff.files import read_text
from signoff.redaction import CREDENTIAL_NAME, MASK
from signoff.values import Json, Obj

MAX_FILE_BYTES = 10 << 20
MAX_DEPTH = 100
MAX_ALIASED = 10_000_000
"""Characters that aliases may add, counting ten for each value."""

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]{1,300})|(?P<based>0o[0-7]{1,300}|0x[0-9a-fA-F]{1,300})"
    r"|[-+]?(\.[0-9]+|[0-9]{1,99}(\.[0-9]*)?)([eE][-+]?1?[0-9]{1,2})?"
)
_SECRET_IN_SOURCE = re.compile(
    rf"(?i)((?:{CREDENTIAL_NAME.pattern})[\w-]*[\"']?(?::\s+|=))(?![^,}}]*\$\{{)[^,}}&]+"
    r"|(://)[^/\s@]+(?=@)"
)

KeyPath: TypeAlias = tuple[Any, ...]
"""The keys and indexes that lead to a value."""


class Node(NamedTuple):
    """A value, and how it was written."""

    value: Json
    line: int
    text: str | None = None
    """A scalar as it was written."""
    size: int = 10
    depth: int = 0
    is_plain: bool = False
    """Whether it is a scalar without quotes."""


@dataclass
class Document:
    """A YAML file's value, with the line and the spelling of each part."""

    file: str
    value: Json
    source: str = ""
    _children: dict[int, dict[Any, Node]] = field(default_factory=dict)
    """The nodes in each mapping and list, by its `id`. The root is the only child of 0."""
    has_unknown_operators: bool = False
    """Whether it has names that are errors unless a plugin provides them."""

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls.parse(str(path), read_text(path, MAX_FILE_BYTES))

    @classmethod
    def parse(cls, file: str, source: str) -> "Document":
        document = cls(file, None, source)
        try:
            document.value = _Builder(document).build()
        except yaml.MarkedYAMLError as error:
            raise document._syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = document.source.encode()[: error.position].count(b"\n") + 1
            raise UsageError(f"this is not YAML: {error.reason}", Place(file, line)) from None
        return document

    def place(self, path: Iterable[Any] = ()) -> Place:
        """The line of the deepest part of the path that is in the file."""
        value, line = self.value, self._children[0][None].line if self._children else 1
        for key in path:
            if node := self._children.get(id(value), {}).get(key):
                value, line = node.value, node.line
        return self.at(line)

    def without(self, keys: Container[str]) -> "Document":
        """A copy that lacks these keys of its mapping. The others keep their lines."""
        value = {key: item for key, item in self.value.items() if key not in keys}
        children = self._children | {id(value): self._children[id(self.value)]}
        return Document(self.file, value, self.source, children)

    def updated(self, keys: Obj) -> "Document":
        """A copy with these keys in its mapping. They count as one more line at its end."""
        line = json.dumps(keys, ensure_ascii=False, default=str)
        added = Document.parse(self.file, "\n" * len(self._lines) + line)
        value = self.value | added.value
        children = added._children | self._children
        children[id(value)] = self.children(self.value) | added.children(added.value)
        return Document(self.file, value, f"{self.source}\n{line}", children)

    def rewritten(
        self,
        change: Callable[[Node, KeyPath], Node],
        rename: Callable[[str, KeyPath], str],
        part: KeyPath = (),
    ) -> "Document":
        """A copy with each text changed and each key renamed. All keep their lines.

        With `part`, the copy has only what is at that path, so a list on the way has one item.
        """
        copy = Document(self.file, None, self.source)

        def rewrite(node: Node, path: KeyPath) -> Node:
            holder = node.value
            if not isinstance(holder, dict | list):
                return change(node, path) if isinstance(holder, str) else node
            keys = holder if isinstance(holder, dict) else range(len(holder))
            children = {}
            for key in [part[len(path)]] if len(path) < len(part) else keys:
                child = self.children(holder)[key]
                name = rename(key, (*path, key)) if isinstance(key, str) else key
                if name in children:
                    raise UsageError(f"the key `{name}` is repeated", self.at(child.line))
                children[name] = rewrite(child._replace(value=holder[key]), (*path, key))
            if isinstance(holder, list):
                children = dict(enumerate(children.values()))
            values = {key: child.value for key, child in children.items()}
            value = values if isinstance(holder, dict) else list(values.values())
            copy._children[id(value)] = children
            return node._replace(value=value)

        root = rewrite(self._children[0][None]._replace(value=self.value), ())
        copy.value, copy._children[0] = root.value, {None: root}
        return copy

    def children(self, holder: Json) -> dict[Any, Node]:
        """The nodes in a mapping or list of this document, by key or index."""
        return self._children.get(id(holder), {})

    def at(self, line: int) -> Place:
        return Place(self.file, line, lambda: self._quote(line))

    def keep_as_text(self, holder: Json, *keys: Any) -> None:
        """Undo the typing of scalars that can only be text, so that `say: 1.10` says 1.10."""
        children = self._children.get(id(holder), {})
        for key in keys or children:
            if key in children and children[key].text:
                holder[key] = children[key].text

    @cached_property
    def _lines(self) -> list[str]:
        return re.split(r"\r\n|[\r\n\x85\u2028\u2029]", self.source)

    def _quote(self, line: int) -> str:
        text = "".join(self._lines[line - 1 : line]).rstrip()
        text = _SECRET_IN_SOURCE.sub(lambda found: (found[1] or found[2]) + MASK, text[:2000])
        return text if len(text) < 300 else f"{text[:300]}…"

    def _syntax_error(self, error: yaml.MarkedYAMLError) -> UsageError:
        line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(self._lines))
        words = f"this is not valid YAML: {error.problem}"
        if re.match(r"[ -]*\t", self._lines[line - 1]):
            words = "a tab indents this line, and YAML allows only spaces"
        elif self._lines[line - 1].startswith("```"):
            words = "this line is Markdown's code fence, not YAML. Remove it"
        elif "\xa0" in "".join(self._lines[max(0, line - 2) : line]):
            words += "; YAML does not take the no-break space on or above this line for a space"
        elif error.context and error.context_mark:
            words += f" ({error.context} from line {error.context_mark.line + 1})"
        if "flow" in words and "${" in self.source:
            words += '\n  Inside {...} or [...], quote a value that holds ${NAME}: "${NAME}"'
        return UsageError(words, self.at(line))


class _Builder:
    """The builder of a document's value from PyYAML's events."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._events: Iterator[Any] = iter(_LOADER(document.source).get_event, None)
        self._anchors: dict[str, Node] = {}
        self._aliased = 0

    def build(self) -> Json:
        root = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, 0)
                if root is not None and node.text != "":
                    raise self._error("a second document starts here; keep one in each file", event)
                root = root or node
        if root is None or root.text == "":
            raise UsageError("the file is empty", Place(self._document.file, 1))
        self._document._children[0] = {None: root}
        return root.value

    def _node(self, event: Any, depth: int) -> Node:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)._replace(line=line)
        if event.tag and not event.tag.endswith((":str", ":map", ":seq")):
            raise self._error(
                f"the tag {event.tag} is not supported; quote it if it is text", event
            )
        if kind is yaml.ScalarEvent:
            text = event.value
            is_plain = not (event.style or event.tag)
            value = scalar(text) if is_plain else text
            node = Node(value, line, text, 10 + len(text), 0, is_plain)
        elif depth >= MAX_DEPTH:
            raise self._error(f"values are nested more than {MAX_DEPTH} deep", event)
        else:
            is_list = kind is yaml.SequenceStartEvent
            children = self._items(depth + 1) if is_list else self._members(depth + 1)
            value = {key: child.value for key, child in children.items()}
            value = list(value.values()) if is_list else value
            self._document._children[id(value)] = children
            size = 10 + sum(child.size for child in children.values())
            height = 1 + max((child.depth for child in children.values()), default=0)
            node = Node(value, line, None, size, height)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        node = self._anchors.get(event.anchor)
        if node is None:
            message = f"no anchor &{event.anchor} comes before this; quote a * that is a glob"
            raise self._error(message, event)
        self._aliased += node.size
        if self._aliased > MAX_ALIASED:
            raise self._error(f"aliases expand to more than {MAX_ALIASED:,} characters", event)
        if depth + node.depth > MAX_DEPTH:
            raise self._error(f"values are nested more than {MAX_DEPTH} deep", event)
        return node

    def _items(self, depth: int) -> dict[Any, Node]:
        items: dict[Any, Node] = {}
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            items[len(items)] = self._node(event, depth)
        return items

    def _members(self, depth: int) -> dict[Any, Node]:
        members: dict[Any, Node] = {}
        merged: dict[Any, Node] = {}
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            if key.text is None:
                raise self._error("a key must be text; quote a value that starts with {", event)
            if key.text in members:
                first = members[key.text].line
                raise self._error(
                    f"the key `{key.text}` is repeated (first on line {first})", event
                )
            value, _, text, size, height, is_plain = self._node(next(self._events), depth)
            if is_plain and text == "" and not self._has_colon(event):
                message = (
                    f"`{key.text}` is read as a key with no value. Inside {{...}}, put a space "
                    "after each colon, quote text that has a comma, and write 1000 for 1,000"
                )
                raise self._error(message, event)
            if key.text == "<<" and not getattr(event, "style", None):
                if merged:
                    raise self._error("`<<` is repeated; give it a list: [*a, *b]", event)
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error("`<<` merges mappings only", event)
                    merged = self._document._children[id(source)] | merged
            else:
                members[key.text] = Node(value, key.line, text, size + key.size, height, is_plain)
        return merged | members

    def _has_colon(self, key: Any) -> bool:
        line: str = self._document._lines[key.end_mark.line]
        return line[key.end_mark.column :].lstrip().startswith(":")

    def _error(self, message: str, event: Any) -> UsageError:
        return UsageError(message, self._document.at(event.start_mark.line + 1))


def scalar(text: str) -> Json:
    """What YAML makes of text without quotes."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if number is None:
        return text
    if number["decimal"]:
        return int(text)
    return int(text, 0) if number["based"] else float(text)
