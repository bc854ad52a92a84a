"""JSON as YAML for editing, so that long texts stay readable."""

import json
from contextlib import suppress

import yaml

from signoff.sanitize import visible
from signoff.values import Json, parse, same


def as_yaml(json_text: str) -> str | None:
    """The JSON as YAML. None if it has no text of several lines, or if YAML would change it."""
    with suppress(ValueError):
        value = parse(json_text)
        if isinstance(value, dict | list) and _has_text_block(value):
            text = _dump(value, "").removeprefix("\n") + "\n"
            if same(parse(as_json(text)), value):
                return text
    return None


def as_json(yaml_text: str) -> str:
    """The YAML as JSON. Raises ValueError if the text is not YAML."""
    with suppress(ValueError):
        parse(yaml_text)
        return yaml_text
    try:
        node = yaml.compose(yaml_text, yaml.BaseLoader)
        return _node_as_json(node) if node else ""
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _has_text_block(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_text_block, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, str) or "\n" not in value:
        return False
    # A block has no escapes, so it would hide an invisible character.
    without_tabs = value.replace("\t", " ")
    return visible(without_tabs) == without_tabs


def _dump(value: Json, indent: str) -> str:
    """A value as YAML. PyYAML's dumper would escape a whole text for one tab or trailing space."""
    deeper = f"{indent}  "
    if not _has_text_block(value):
        return " " + visible(json.dumps(value, ensure_ascii=False))
    if isinstance(value, dict):
        return "".join(f"\n{indent}{_key(k)}:{_dump(item, deeper)}" for k, item in value.items())
    if isinstance(value, list):
        return "".join(f"\n{indent}-{_dump(item, deeper)}" for item in value)
    states_indent = "2" if value[0].isspace() else ""
    keeps_last_breaks = "+" if value.endswith("\n") else "-"
    lines = value.removesuffix("\n").split("\n")
    return f" |{states_indent}{keeps_last_breaks}" + "".join(f"\n{indent}{line}" for line in lines)


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else json.dumps(name)


def _node_as_json(node: yaml.Node) -> str:
    """A node as JSON. Only JSON's own words and numbers have a type, so `no` stays text."""
    if isinstance(node, yaml.MappingNode):
        # Built as text, so that a repeated key is still there for the caller to refuse.
        pairs = (f"{json.dumps(str(key.value))}: {_node_as_json(item)}" for key, item in node.value)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(node, yaml.SequenceNode):
        return f"[{', '.join(map(_node_as_json, node.value))}]"
    if isinstance(node, yaml.ScalarNode) and not node.style:
        with suppress(ValueError):
            parse(node.value)
            return str(node.value)
    return json.dumps(node.value)
