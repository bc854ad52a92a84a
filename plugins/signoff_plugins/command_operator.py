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
    prefixes = []
    for option in operand if isinstance(operand, list) and operand else [operand]:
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
    line, prefixes = _parsed(value), prefixes_of(operand)
    all_match = all(_starts(words, prefixes) for words in line.commands)
    return all_match and line.is_plain and bool(line.commands)


def is_among(operand: Json, value: Json) -> bool:
    """Whether some command starts with one of the prefixes."""
    prefixes = prefixes_of(operand)
    return any(_starts(words, prefixes) for words in _parsed(value).commands)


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
    commands = _parsed(value).commands
    if isinstance(value, str) and "$(" in value:
        commands += _parsed(_without_substitutions(value)).commands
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
    while len(names) > 1 and _without_folder(names[0]) in _RUN_THEIR_ARGUMENTS:
        names = names[1:]
    for prefix in prefixes:
        for word, wanted in zip(names, prefix, strict=False):
            if _EXPANSION.search(word.partition(" ")[0]):
                return word
            if _without_folder(word) != _without_folder(wanted):
                break
    return words[0] if _EXPANSION.search(words[0]) else None


def _parsed(value: Json) -> CommandLine:
    if not (isinstance(value, str | list) and all(isinstance(word, str) for word in value)):
        raise ValueError("`command` cannot be applied to it")
    line = parse_command_line(value if isinstance(value, str) else shlex.join(value))
    if line is None:
        raise ValueError("`command` cannot read it as a shell command. Use `search` for other text")
    return line


def _starts(words: Sequence[str], prefixes: list[list[str]]) -> bool:
    return any(list(words[: len(prefix)]) == prefix for prefix in prefixes)


def _has_in_order(parts: list[str], prefix: list[str]) -> bool:
    remaining = map(_without_folder, parts)
    wanted = (_without_folder(word) for word in prefix if "${" not in word)
    return all(word in remaining for word in wanted)


def _without_folder(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().strip().rstrip("/").rpartition("/")[2]


def _quoted(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)[:300]
