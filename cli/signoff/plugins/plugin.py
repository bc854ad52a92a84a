"""One plugin with its settings, and the checks on what its hooks return."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pluggy
from pydantic import TypeAdapter, ValidationError

from signoff.blocks.handlers import LoadedHandler
from signoff.dialects.dialect import Dialect
from signoff.driver.deciders import LoadedDecider
from signoff.errors import SignoffError, UsageError, describe
from signoff.matching.operators import Operator
from signoff.plugin_calls import TookTooLong, is_a_fault
from signoff.plugins.actions import action_of
from signoff.plugins.finding import Found
from signoff.plugins.held_open import HeldOpen
from signoff.plugins.hooks import PREFIX
from signoff.plugins.parts import Renderer, Reporter
from signoff.schemas import explain
from signoff.transport.gateway import Gateway
from signoff.values import Json


class InvalidSettings(UsageError):
    """The fault is in the file that gives a plugin its settings."""

    def __init__(self, plugin: str, problem: str) -> None:
        super().__init__(f"the plugin {plugin} {problem}")
        self.plugin = plugin


class Plugin:
    """A plugin's module, with its settings, its lifespan's resource and its parts."""

    def __init__(self, found: Found, given_settings: Json = None) -> None:
        self.name, self.origin, self.module = found.name, found.origin, found.module
        self._given_settings = given_settings
        self.settings: object = None
        self.lifespans: list[HeldOpen] = []
        self.resource: object = None
        self.parts: dict[str, list[Any]] = {}
        """By kind, what its hooks have returned so far."""

    def call(self, hook: pluggy.HookImpl, **arguments: object) -> Any:
        """Call one of its hooks with the arguments that the function names."""
        arguments |= {"settings": self.settings, "resource": self.resource}
        optional = {name: arguments[name] for name in hook.kwargnames if name in arguments}
        return hook.function(*(arguments[name] for name in hook.argnames), **optional)

    def read_settings(self, hooks: Sequence[pluggy.HookImpl]) -> None:
        problem = None
        with self.loading():
            model = self.call(hooks[0]) if hooks else None
            try:
                if model is not None:
                    given = self._given_settings or {}
                    self.settings = TypeAdapter(model).validate_python(given, extra="forbid")
                elif self._given_settings:
                    problem = "takes no settings"
            except ValidationError as error:
                problem = f"has invalid settings: {explain(error)}"
        if problem:
            raise InvalidSettings(self.name, problem)

    def collect(self, kind: str, hooks: Sequence[pluggy.HookImpl]) -> list[Any]:
        """Its parts of a kind. The hooks are called only the first time."""
        if kind not in self.parts:
            with self.loading(f"in {PREFIX}{kind}, "):
                parts = [part for hook in hooks for part in _READERS[kind](self.call(hook))]
                if kind in _NAMED:
                    _refuse_repeats([part.name for part in parts], kind)
            self.parts[kind] = parts
        return self.parts[kind]

    @contextmanager
    def loading(self, where: str = "") -> Iterator[None]:
        """Turns what is raised inside into an error that stops the run before anything is sent."""
        try:
            yield
        except BaseException as error:
            if not is_a_fault(error):
                raise
            cause = describe(error)
            if isinstance(error, TypeError | pluggy.PluginValidationError):
                cause = " ".join(str(error).split())
            elif isinstance(error, SignoffError | TookTooLong):
                cause = str(error)
            message = f"the plugin {self.name} ({self.origin}) cannot be used: {where}{cause}"
            raise UsageError(message) from error


def _list_of(read_part: Callable[[Any], object]) -> Callable[[object], list[Any]]:
    def read(returned: object) -> list[Any]:
        if not isinstance(returned, Iterable):
            raise TypeError(f"expected a list, got {returned!r}. To give none, return []")
        return [read_part(part) for part in returned]

    return read


def _instance(expected: type, part: object) -> object:
    if not isinstance(part, expected):
        raise TypeError(f"expected an instance of {expected.__name__}, got {part!r}")
    return part


def _auth(returned: object) -> list[Any]:
    import httpx

    return [] if returned is None else [_instance(httpx.Auth, returned)]


class NamedOperator(NamedTuple):
    """An operator with the name that rules call it by."""

    name: str
    operator: Operator


def _operators(returned: object) -> list[Any]:
    if not isinstance(returned, Mapping):
        raise TypeError(f"expected a mapping, got {returned!r}. To give none, return {{}}")
    named = []
    for name, given in returned.items():
        operator = given if isinstance(given, Operator) else Operator(given)
        if not callable(operator.matches) or inspect.iscoroutinefunction(operator.matches):
            raise TypeError(f"`{name}` must be a plain function of the operand and the value")
        named.append(NamedOperator(name, operator))
    return named


def _refuse_repeats(names: list[str], kind: str) -> None:
    for name in names:
        if names.count(name) > 1:
            raise TypeError(f"two {kind} are named {name}")


_READERS: dict[str, Callable[[object], list[Any]]] = {
    "handlers": _list_of(LoadedHandler.of),
    "actions": _list_of(action_of),
    "renderers": _list_of(partial(_instance, Renderer)),
    "dialects": _list_of(partial(_instance, Dialect)),
    "gateways": _list_of(partial(_instance, Gateway)),
    "deciders": _list_of(LoadedDecider.of),
    "matchers": _operators,
    "reporters": _list_of(partial(_instance, Reporter)),
    "auth": _auth,
}
_NAMED = ("actions", "dialects", "gateways", "reporters")
KINDS = tuple(_READERS)
"""The kinds of part. Each has the hook of its name."""
