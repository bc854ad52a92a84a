"""The `command` operator: a shell command that starts with the given words."""

import json
import re
import shlex
import unicodedata
from collections.abc import Sequence

from signoff import CommandLine, Json, Operator, parse_command_line

_EXPANSION = re.compile(r"[$`*?{]|\[.")
_RUN_THEIR_ARGUMENTS = {"sudo", "doas", "env", "eval", "exec", "command", "xargs", "nohup", "time"}
_RUN_THEIR_ARGUMENTS |= {"sh", "bash", "zsh"}


def signoff_matchers() -> dict[str, Operator]:
    command = Operator(
        is_among,
        to_approve=is_only,
        to_refuse=is_surely_among,
        check=prefixes_of,
        quote=shlex.quote,
        takes_mappings=False,
    )
    return {"command": command}


def prefixes_of(operand: Json) -> list[list[str]]:
    """The words of each alternative. Raises ValueError for an operand that is not such."""
    # An empty list is taken for one bad option, so that it is refused.
    options = operand if isinstance(operand, list) and operand else [operand]
    prefixes = []
    for option in options:
        line = parse_command_line(option) if isinstance(option, str) else None
        if line is None or len(line.commands) != 1:
            raise ValueError(
                "`command` takes the first words of one command, or a list of such, "
                f"not {_quoted(option)}"
            )
        prefixes.append(list(line.commands[0]))
    return prefixes


def is_only(operand: Json, value: Json) -> bool:
    """For approving: every command starts with one of the prefixes, and nothing else happens."""
    line, prefixes = _parse(value), prefixes_of(operand)
    all_match = all(_starts_with_any(words, prefixes) for words in line.commands)
    return all_match and line.is_plain and bool(line.commands)


def is_among(operand: Json, value: Json) -> bool:
    """Whether some command starts with one of the prefixes."""
    prefixes = prefixes_of(operand)
    return any(_starts_with_any(words, prefixes) for words in _parse(value).commands)


def is_surely_among(operand: Json, value: Json) -> bool:
    """For refusing: as `is_among`, but a near miss is not taken for a no."""
    if is_among(operand, value):
        return True
    if why := _why_possibly_among(operand, value):
        raise ValueError(why)
    return False


def _why_possibly_among(operand: Json, value: Json) -> str | None:
    """How one of the commands might run a prefix all the same."""
    prefixes = prefixes_of(operand)
    commands = _parse(value).commands
    if isinstance(value, str) and "$(" in value:
        commands += _parse(_without_substitutions(value)).commands
    for words in commands:
        if word := _expansion_in_the_name(words, prefixes):
            return f"the shell decides what {_quoted(word)} runs"
        # An argument can be a command line itself, as after `sh -c`.
        parts = [part for word in words for part in re.split(r"""[\s;&|()<>`'"=]+""", word)]
        for prefix in prefixes:
            if _has_in_order(parts, prefix):
                return f"it has the words of `{' '.join(prefix)}`, but not at its start"
    return None


def _without_substitutions(line: str) -> str:
    """The line with a variable for each `$(...)`, so that the words around it stay one command."""
    count = 1
    while count:
        line, count = re.subn(r"\$?\([^()]*\)", "$X", line)
    return line


def _expansion_in_the_name(words: Sequence[str], prefixes: list[list[str]]) -> str | None:
    """A word that the shell fills in, where it could become a word of a prefix."""
    names = [word for word in words if not word.startswith("-") and "=" not in word[1:]]
    while len(names) > 1 and _base_name(names[0]) in _RUN_THEIR_ARGUMENTS:
        names = names[1:]
    for prefix in prefixes:
        for word, wanted in zip(names, prefix, strict=False):
            if _EXPANSION.search(word.partition(" ")[0]):
                return word
            if _base_name(word) != _base_name(wanted):
                break
    return words[0] if _EXPANSION.search(words[0]) else None


def _parse(value: Json) -> CommandLine:
    is_list_of_words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    if not (isinstance(value, str) or is_list_of_words):
        raise ValueError("`command` cannot be applied to it")
    line = parse_command_line(value if isinstance(value, str) else shlex.join(value))
    if line is None:
        raise ValueError("`command` cannot read it as a shell command. Use `search` for other text")
    return line


def _starts_with_any(words: Sequence[str], prefixes: list[list[str]]) -> bool:
    return any(list(words[: len(prefix)]) == prefix for prefix in prefixes)


def _has_in_order(parts: list[str], prefix: list[str]) -> bool:
    remaining = map(_base_name, parts)
    wanted = (_base_name(word) for word in prefix if "${" not in word)
    # Each `in` uses up the iterator as far as its match, which is what checks the order.
    return all(word in remaining for word in wanted)


def _base_name(word: str) -> str:
    """The last part of a path, with case and look-alike characters evened out."""
    normalized = unicodedata.normalize("NFKC", word).casefold().strip()
    return normalized.rstrip("/").rpartition("/")[2]


def _quoted(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)[:300]
