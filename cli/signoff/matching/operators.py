"""Operators that plugins add to rules and expectations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from pydantic import ValidationError

from signoff.errors import describe
from signoff.matching.doubt import Unevaluable
from signoff.plugin_calls import is_a_fault
from signoff.schemas import explain
from signoff.values import Json, copy_of

Test: TypeAlias = Callable[[Json, Json], bool]
"""Takes the operand, as it is written in the file, and the value."""


@dataclass(frozen=True)
class Operator:
    """An operator that needs more than one function. Each raises ValueError if it cannot tell."""

    matches: Test
    to_approve: Test | None = None
    """Takes the place of `matches` where a match approves a call."""
    to_refuse: Test | None = None
    """Takes the place of `matches` where a match refuses a call, or asks about it."""
    check: Callable[[Json], object] | None = None
    """Gets each operand when the files are read, and raises ValueError for a bad one."""
    quote: Callable[[str], str] = str
    """Makes captured text stand for itself inside an operand."""
    takes_mappings: bool = True
    """If not, its name is an ordinary key wherever the value is a mapping."""


Operators: TypeAlias = Mapping[str, Operator]
"""By name."""


def apply(name: str, operator: Operator, test: Test, operand: Json, value: Json) -> bool:
    """Run one of an operator's tests. Raises Unevaluable for anything but a yes or a no."""
    try:
        if operator.check:  # a captured value, or a key beside others, has not been checked
            operator.check(operand)
        verdict = test(copy_of(operand), copy_of(value))
    except BaseException as error:
        if not is_a_fault(error):
            raise
        raise Unevaluable(why_it_raised(name, error)) from None
    if not isinstance(verdict, bool):
        raise Unevaluable(f"`{name}` must return True or False, not {type(verdict).__name__}")
    return verdict


def why_it_raised(name: str, error: BaseException) -> str:
    """The message for an operator's error. A plain ValueError is its own explanation."""
    if isinstance(error, ValidationError):
        return f"`{name}`: {explain(error)}"
    is_explained = type(error) is ValueError and str(error)
    message = str(error) if is_explained else f"`{name}` raised {describe(error)}"
    return message.replace("\n", " ")
