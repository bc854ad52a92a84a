"""The broad reading: values and names that a pattern misses, but that its author may have meant."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from glob import escape as escape_glob
from itertools import product
from typing import TypeAlias

import signoff.regexes as regexes
from signoff.matching.shell import commands_in
from signoff.values import Json, as_text, brief, same

VARIABLE = re.compile(r"\$\{[A-Za-z_]\w*\}")
_NUMBER = re.compile(r"[-+]?\d{1,99}(\.\d{0,99})?(e[-+]?\d{1,3})?")
_HOME = re.compile(r"^(~|\$home|\$\{home\})/", re.IGNORECASE)
_HOME_FOLDER = re.compile(r"^/(root|(home|users)/[^/]+)/")
_LEADING_WILDCARD = re.compile(r"^((?:\(\?[a-z]+\))*)\^?\.\*\??(?!\+)")
_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "f", "0"), False),
}
_OTHER_CASE = "it matches in another letter case, spacing or Unicode form"
_OTHER_PATH = "it is another spelling of a path that matches"
_IN_A_CHAIN = "one of the commands in it matches"
_NO_VARIABLES = "`${...}` is plain text in a rule, and is not filled in. Write the value itself"

_Texts: TypeAlias = tuple[str, ...]
_Readings: TypeAlias = list[tuple[Callable[[_Texts], str | None], str | None]]
"""Ways to read a pattern. Each finds the first text that fits, and may name the slip it allows."""


def fold(text: str) -> str:
    """Text without its letter case, its Unicode form and the space around it."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def is_slip(written: str, real: str) -> bool:
    """Whether a name differs only in case, or by one letter added, dropped or swapped."""
    shorter, longer = sorted((fold(written), fold(real)), key=len)
    if shorter == longer:
        return True
    if len(longer) < 4 or len(longer) - len(shorter) > 1:
        return False
    at = next((n for n, letter in enumerate(shorter) if letter != longer[n]), len(shorter))
    if len(shorter) < len(longer):
        return not longer[at].isdigit() and shorter[at:] == longer[at + 1 :]
    pair = longer[at : at + 2]
    return not pair.isdigit() and shorter[at:] == pair[::-1] + longer[at + 2 :]


def why_nearly_equal(pattern: Json, value: Json) -> str | None:
    """How a value nearly equals a pattern, and what to write. None if it clearly does not."""
    if isinstance(pattern, dict) and isinstance(value, dict) and pattern.keys() == value.keys():
        return _why_all_nearly_equal([(pattern[key], value[key]) for key in pattern])
    if isinstance(pattern, list) and isinstance(value, list) and len(pattern) == len(value):
        return _why_all_nearly_equal(list(zip(pattern, value, strict=True)))
    if isinstance(pattern, str) and (isinstance(value, str) or VARIABLE.search(pattern)):
        return why_nearly_matched("equals", pattern, as_text(value))
    if _is_same_in_another_type(pattern, value):
        both = f"{{in: [{brief(pattern)}, {brief(value)}]}}"
        return f"that is {brief(pattern)} in another type. To match both, write `{both}`"
    return None


def why_nearly_matched(operator: str, pattern: str, value: str) -> str | None:
    """How text nearly matches, and what to write: any reading of the pattern, on any spelling."""
    if operator == "regex" and _first_found(pattern, (value,)) is not None:
        return only_in_part(pattern)
    forms = literal_forms(pattern) if operator == "equals" else None
    if forms and spellings(value, is_absolute=False).keys().isdisjoint(forms):
        return None  # the usual case, settled without building any reading
    is_regex = operator in ("regex", "search")
    readings = _regexes(operator, pattern) if is_regex else _globs(operator, pattern, value)
    texts = spellings(value, is_absolute=pattern.lstrip("^").startswith("/"))
    for first_that_fits, slip in readings:
        if (text := first_that_fits(tuple(texts))) is not None:
            return slip or f"{texts[text]}. {_remedy(operator, pattern, value, texts[text])}"
    return None


@lru_cache(maxsize=1024)
def literal_forms(pattern: str) -> frozenset[str] | None:
    """All that plain text is read as. None if it may also be read as a glob or have a variable."""
    folded = unicodedata.normalize("NFKC", pattern).casefold()
    forms = frozenset({folded.strip(), _plain_path(folded), _HOME_FOLDER.sub("", folded)})
    is_literal = all(escape_glob(form) == form and not VARIABLE.search(form) for form in forms)
    return forms if is_literal else None


@lru_cache(maxsize=16)
def spellings(value: str, is_absolute: bool) -> Mapping[str, str]:
    """The texts that a value may stand for, each with how. `is_absolute` is about the pattern."""
    found: dict[str, str] = {}
    for text, how in _each_spelling(value, is_absolute):
        found.setdefault(text, how)
    return found


def only_in_part(regex: str) -> str:
    """The message for a `regex` that is found in a value without covering it."""
    return (
        "`regex` must match all of it, and matches only a part. "
        f"To find it anywhere, write `{{search: {brief(regex)}}}`"
    )


def _globs(operator: str, pattern: str, value: str) -> _Readings:
    """The readings of an `equals`, a `contains` or a `glob`, each as a glob."""
    folded = unicodedata.normalize("NFKC", pattern).casefold()
    texts: dict[str, str | None] = {folded if operator == "contains" else folded.strip(): None}
    if operator != "contains":
        remedy = _remedy(operator, pattern, value, _OTHER_PATH)
        texts.setdefault(_plain_path(folded), f"{_OTHER_PATH}. {remedy}")
        if _HOME.match(value):
            texts.setdefault(_HOME_FOLDER.sub("", folded), f"{_OTHER_PATH}. {remedy}")
    globs: list[tuple[str, str | None]] = []
    for text, slip in texts.items():
        literal = text if operator == "glob" else escape_glob(text)
        globs.append((f"*{literal}*" if operator == "contains" else literal, slip))
        if operator == "equals" and literal != text:
            globs.append(
                (text, f"that is plain text. For a pattern, write `{{glob: {brief(pattern)}}}`")
            )
    fitting = (each for each in _fewer_folders(pattern) if fnmatchcase(value, each))
    shorter = next(fitting, pattern.replace("**/", ""))
    both = f"{{in: [{{glob: {brief(pattern)}}}, {{glob: {brief(shorter)}}}]}}"
    no_folder = f"`**/` stands for at least one folder. For none as well, write `{both}`"
    globs += [(each, slip or no_folder) for glob, slip in globs for each in _fewer_folders(glob)]
    globs += [
        (VARIABLE.sub("*", glob), _NO_VARIABLES) for glob, _ in globs if VARIABLE.search(glob)
    ]
    return [(partial(_first_that_fits_glob, glob), slip) for glob, slip in globs]


def _fewer_folders(glob: str) -> Iterator[str]:
    """The glob with one or more of its `**/` left out."""
    first, *rest = glob.split("**/")
    for parts in product(*((part, f"**/{part}") for part in rest)):
        if (shorter := first + "".join(parts)) != glob:
            yield shorter


def _regexes(operator: str, pattern: str) -> _Readings:
    """The readings of a `regex` or a `search`."""
    any_case = f"(?is){unicodedata.normalize('NFC', pattern)}"
    find = _first_found if operator == "regex" else regexes.first_with_a_match
    readings: _Readings = [(partial(find, any_case), None)]
    if VARIABLE.search(pattern):
        with_its_repeats = VARIABLE.pattern + r"([*+?]|\{[\d,]+\})*"
        readings.append((partial(find, re.sub(with_its_repeats, ".*", any_case)), _NO_VARIABLES))
    return readings


def _each_spelling(value: str, is_absolute: bool) -> Iterator[tuple[str, str]]:
    value = unicodedata.normalize("NFKC", value)
    if not value.isascii():
        yield value, _OTHER_CASE  # folding changes some letters: ß becomes ss
    value = value.casefold()
    yield value, _OTHER_CASE
    yield value.strip(), _OTHER_CASE
    if "\n" not in value:
        path = _plain_path(_HOME.sub("~/", value))
        yield path, _OTHER_PATH
        if value.endswith(("/", "\\")):
            yield f"{path}/", _OTHER_PATH
        if re.match(r"[/~]|\w:[/\\]", value) and not is_absolute:
            for slash in re.finditer("/", path[:4096]):
                yield path[slash.end() :], "the end of that path matches"
    for command in commands_in(value):
        yield command, _IN_A_CHAIN


def _remedy(operator: str, pattern: str, value: str, how: str) -> str:
    """What to write so that the pattern clearly matches this value."""
    if how == _IN_A_CHAIN:
        return "For a shell command, write `{command: FIRST WORDS}`"
    if how == _OTHER_CASE and operator in ("contains", "regex", "search"):
        regex = re.escape(pattern).replace("\\ ", " ") if operator == "contains" else pattern
        if regexes.first_span(f"(?is){regex}", value):
            return f"To ignore letter case, write `{{search: {brief(f'(?i){regex}')}}}`"
    written = brief(pattern) if operator == "equals" else f"{{{operator}: {brief(pattern)}}}"
    return f"To match both, write `{{in: [{written}, {brief(value)}]}}`"


def _plain_path(text: str) -> str:
    path = posixpath.normpath(re.sub(r"[\\/]+", "/", text))
    return path.removeprefix("~/") if text else text


def _why_all_nearly_equal(pairs: list[tuple[Json, Json]]) -> str | None:
    reasons = [why_nearly_equal(*pair) for pair in pairs if not same(*pair)]
    return reasons[0] if reasons and all(reasons) else None


def _is_same_in_another_type(left: Json, right: Json) -> bool:
    if isinstance(left, dict | list) or isinstance(right, dict | list):
        return False
    texts = [fold(as_text(each)) for each in (left, right)]
    if {"true", "false"} & set(texts):
        first, second = (_BOOLEANS.get(text.removesuffix(".0")) for text in texts)
        return first is second
    if all(map(_NUMBER.fullmatch, texts)):
        return Decimal(texts[0]) == Decimal(texts[1])
    return texts[0] == texts[1]


def _first_found(regex: str, texts: _Texts) -> str | None:
    """The first text of which it matches some, starting anywhere but in the middle of a word."""
    if _LEADING_WILDCARD.match(regex):  # a search would try it from every character, slowly
        return regexes.first_with_a_match(_LEADING_WILDCARD.sub(r"\1", regex), texts)
    return regexes.first_with_a_match_at_a_word(regex, texts)


def _first_that_fits_glob(glob: str, texts: _Texts) -> str | None:
    return next((text for text in texts if fnmatchcase(text, glob)), None)
