"""Lookup keys for patterns that are plain text or a number.

If a pattern and a value are both text or both numbers, and have no key in common, then the pattern
clearly misses the value in every reading.
"""

from collections.abc import Hashable

from signoff.matching import near
from signoff.matching.masked import is_masked
from signoff.matching.syntax import is_number
from signoff.values import Json

_LARGEST_EXACT_FLOAT = 2**53


def keys_of_pattern(pattern: Json) -> frozenset[Hashable] | None:
    """None if some reading takes the pattern for more than a few values."""
    if not isinstance(pattern, str):
        return _keys_of_number(pattern)
    forms = near.literal_forms(pattern)
    return None if forms is None else frozenset({pattern, *forms})


def keys_of_value(value: Json) -> frozenset[Hashable] | None:
    """None if any pattern might match the value, or be in doubt."""
    if not isinstance(value, str):
        return _keys_of_number(value)
    if is_masked(value):
        return None
    return frozenset({value, *near.spellings(value, is_absolute=False)})


def _keys_of_number(value: Json) -> frozenset[Hashable] | None:
    is_exact = is_number(value) and abs(value) < _LARGEST_EXACT_FLOAT
    return frozenset({value}) if is_exact else None
