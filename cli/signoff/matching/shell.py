"""A shell command line as the commands in it."""

import re
from dataclasses import dataclass
from functools import lru_cache

_OPERATOR_CHARACTERS = ";&|()<>\n\r"
_CHAINING = re.compile(r"[;&|\n\r]+")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
# An escaped character, and text in double and in single quotes.
_QUOTED = re.compile(r"""\\.|("(?:\\.|[^"\\])*")|'[^']*'""", re.DOTALL)
_PIECE = re.compile(
    rf"""(?P<space>[ \t]+)
    | (?P<operator>[{_OPERATOR_CHARACTERS}]+)
    | (?P<bare>[^ \t'"\\{_OPERATOR_CHARACTERS}]+)
    | \\(?P<escaped>.)
    | '(?P<single_quoted>[^']*)'
    | "(?P<double_quoted>[^"\\]*(?:\\.[^"\\]*)*)"
    | (?P<unclosed>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\])')
_COMMENT = re.compile(r"(?:^|[\s;&|()])#(.*)")
_SUBSTITUTION = re.compile(r"""`|\$[^\s"]""")


@dataclass(frozen=True)
class CommandLine:
    """A parsed shell command line."""

    commands: tuple[tuple[str, ...], ...]
    """The words of each command, without any assignments or keywords before it."""
    is_plain: bool
    """Whether it has no substitution, redirection, subshell, assignment or keyword."""


@lru_cache(maxsize=64)
def parse_command_line(text: str) -> CommandLine | None:
    """The commands in a line, or None if it does not parse.

    A quoted `;` counts as a real one, which errs on the safe side.
    """
    if any(map(_has_a_quote_in_a_comment, text.split("\n")[:-1])):
        return None  # the quote would hide the lines below it
    text = re.sub(r"(?s)\\(.)", lambda escape: "" if escape[1] == "\n" else escape[0], text)
    tokens = _tokens(text)
    if tokens is None:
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


def _has_a_quote_in_a_comment(line: str) -> bool:
    comment = _COMMENT.search(line)
    return comment is not None and any(quote in comment[1] for quote in "'\"\\")


def _tokens(text: str) -> list[str] | None:
    """The words and operators, as `shlex` gives them. That takes quadratic time on a long word."""
    tokens: list[list[str]] = []
    is_in_a_word = False
    for found in _PIECE.finditer(text):
        kind = found.lastgroup or ""
        piece = found[kind]
        if kind == "unclosed":
            return None
        if kind == "double_quoted":
            piece = _ESCAPE_IN_QUOTES.sub(r"\1", piece)
        is_part_of_a_word = kind not in ("space", "operator")
        if is_part_of_a_word and is_in_a_word:
            tokens[-1].append(piece)
        elif kind != "space":
            tokens.append([piece])
        is_in_a_word = is_part_of_a_word
    return ["".join(pieces) for pieces in tokens]


def commands_in(text: str) -> list[str]:
    """The commands of a line, each as plain text, for patterns that were written for just one."""
    if not re.search(r"""[;&|()`\n\r'"\\=\t]|  |^! """, text):
        return []  # it is one command, written plainly
    roughly = [part.strip() for part in re.split(r"[;&|()`\n\r]", text) if part.strip()]
    line = parse_command_line(text)
    parsed = [" ".join(words) for words in line.commands] if line else []
    return parsed if line and line.is_plain else parsed + roughly
