"""A shell command line as the commands in it."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache

_OPERATOR_CHARACTERS = ";&|()<>\n\r"
_CHAINING = re.compile(r"[;&|\n\r]+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
# An escaped character, and text in double and in single quotes.
_QUOTED = re.compile(r"""\\.|("(?:\\.|[^"\\])*")|'[^']*'""", re.DOTALL)
_SUBSTITUTION = re.compile(r"""`|\$[^\s"]""")


@dataclass(frozen=True)
class CommandLine:
    commands: tuple[tuple[str, ...], ...]
    """The words of each command, without any assignments or keywords before it."""
    is_plain: bool
    """Whether it has no substitution, redirection, subshell, assignment or keyword."""


@lru_cache(maxsize=64)
def parse_command_line(text: str) -> CommandLine | None:
    """None if it does not parse. A quoted `;` counts as a real one, which errs on the safe side."""
    if re.search(r"(?:^|[\s;&|()])#.*['\"\\].*\n", text):
        return None  # shlex would let a quote in a comment hide the lines below it
    text = re.sub(r"(?s)\\(.)", lambda escape: "" if escape[1] == "\n" else escape[0], text)
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_OPERATOR_CHARACTERS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return None

    # Inside double quotes the shell still substitutes.
    is_plain = not _SUBSTITUTION.search(_QUOTED.sub(lambda quoted: quoted[1] or "''", text))
    commands: list[list[str]] = [[]]
    for token in tokens:
        is_operator = bool(token) and not token.strip(_OPERATOR_CHARACTERS)
        if is_operator and not _CHAINING.fullmatch(token):
            is_plain = False
        if is_operator and not {"<", ">"} & set(token):
            commands.append([])
        elif not commands[-1] and (token in _KEYWORDS or _ASSIGNMENT.match(token)):
            is_plain = False
        else:
            commands[-1].append(token)
    return CommandLine(tuple(tuple(words) for words in commands if words), is_plain)


def commands_in(text: str) -> list[str]:
    """The commands of a line, each as plain text, for patterns that were written for just one."""
    if not re.search(r"""[;&|()`\n\r'"\\=\t]|  |^! """, text):
        return []  # it is one command, written plainly
    roughly = [part.strip() for part in re.split(r"[;&|()`\n\r]", text) if part.strip()]
    line = parse_command_line(text)
    parsed = [" ".join(words) for words in line.commands] if line else []
    return parsed if line and line.is_plain else parsed + roughly
