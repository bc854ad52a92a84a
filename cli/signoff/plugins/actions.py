"""Making UI actions: from a typed function, or from a JSON Schema."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, TypeAlias, TypeVar, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError, create_model

from signoff.blocks.context import Context, takes_context
from signoff.schemas import explain, flaw, misfit
from signoff.ui_actions import REFUSAL, InvalidAnswer, UIAction
from signoff.values import ABSENT, Json, Obj, copy_of, dump

_T = TypeVar("_T")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_FROM_PERSON = object()

Answer: TypeAlias = Annotated[_T, _FROM_PERSON]
"""Marks the parameter that gets the person's input, or a rule's `answer`, not the model's."""


def ui_action(*, confirm: bool, refusal: str = REFUSAL) -> Callable[[_Function], _Function]:
    """Make a function a UI action. Its name, docstring and parameters become the declaration.

    With `confirm` it runs only once approved, and `refusal` is the result when it is not.
    """

    def decorate(function: _Function) -> _Function:
        # It is described on loading, when a method has been bound to its object.
        function.__dict__["ui_action"] = confirm, refusal
        return function

    return decorate


@dataclass(frozen=True)
class Action:
    """A UI action from a JSON Schema, for tools that are only known at run time."""

    name: str
    description: str
    parameters: Obj
    run: Callable[..., object]
    """Gets the validated arguments as a dict, and the Context if it has a second parameter."""
    confirm: bool
    refusal: str = REFUSAL


def action_of(given: object) -> UIAction:
    """Raises TypeError for anything that cannot be a UI action."""
    if isinstance(given, Action):
        return _from_schema(given)
    if not (callable(given) and hasattr(given, "ui_action")):
        raise TypeError(
            f"{given!r} needs the decorator @signoff.ui_action(confirm=...), or a signoff.Action"
        )
    return _from_function(given, *given.ui_action)


def _from_schema(action: Action) -> UIAction:
    if not (action.name and isinstance(action.name, str) and isinstance(action.confirm, bool)):
        raise TypeError(f"the action {action.name!r} needs a name, and True or False for `confirm`")
    if problem := flaw(action.parameters):
        raise TypeError(f"the action {action.name} cannot be offered: {problem}")
    wants_context = takes_context(action.run)

    def bind(args: Obj, answer: Json, context: object) -> Callable[[], Any]:
        if problem := misfit(args, action.parameters):
            raise ValueError(problem)
        if answer is not ABSENT:
            raise InvalidAnswer("it takes no `answer`")
        own_args = copy_of(args)
        return partial(action.run, *((own_args, context) if wants_context else (own_args,)))

    description = action.description or ""
    return UIAction(
        action.name, description, action.parameters, action.confirm, action.refusal, bind
    )


def _from_function(function: Callable[..., Any], confirm: bool, refusal: str) -> UIAction:
    hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters
    _check_parameters(function.__name__, parameters, hints)
    wants_context = [name for name in parameters if hints.get(name) is Context]
    answers = {
        name: TypeAdapter(hints[name])
        for name in parameters
        if _FROM_PERSON in getattr(hints.get(name), "__metadata__", ())
    }
    # Under aliases, a parameter may be called anything, `json` and `model_config` included.
    names = [name for name in parameters if name not in (*wants_context, *answers)]
    name_of_field = {f"p{n}": name for n, name in enumerate(names)}
    fields: dict[str, Any] = {
        field: (hints.get(name, Any), _default(parameters[name]))
        for field, name in name_of_field.items()
    }
    # A generated alias gives way to one that the author wrote.
    config = ConfigDict(extra="forbid", alias_generator=name_of_field.__getitem__)
    model = create_model(function.__name__, __config__=config, **fields)

    def bind(args: Obj, answer: Json, context: object) -> Callable[[], Any]:
        try:
            valid = model.model_validate_json(dump(args), strict=True)
        except ValidationError as error:
            raise ValueError(explain(error)) from None
        given = {name: getattr(valid, field) for field, name in name_of_field.items()}
        if answer is not ABSENT and not answers:
            raise InvalidAnswer("it takes no `answer`")
        for name, adapter in answers.items():
            if answer is not ABSENT or _default(parameters[name]) is ...:
                given[name] = _read_answer(adapter, answer, given)
        return partial(function, **given, **dict.fromkeys(wants_context, context))

    schema = model.model_json_schema()
    del schema["title"]
    asks = next((adapter.json_schema() for adapter in answers.values()), None)
    name, description = function.__name__, inspect.getdoc(function) or ""
    return UIAction(name, description, schema, confirm, refusal, bind, asks, function)


def _check_parameters(action: str, parameters: Mapping[str, inspect.Parameter], hints: Obj) -> None:
    for name, parameter in parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(
                f"the action {action} has the parameter `{parameter}`, which the agent cannot "
                "name. Name each parameter, or make a signoff.Action with a JSON Schema"
            )
        if name in ("self", "cls") and name not in hints:
            raise TypeError(f"the action {action} is a method. List it from an instance")


def _read_answer(adapter: TypeAdapter[Any], answer: Json, args: Obj) -> Any:
    """The arguments are the validation context, so that a model can check the answer by them."""
    try:
        text = dump({} if answer is ABSENT else answer)
        return adapter.validate_json(text, strict=True, extra="forbid", context=args)
    except ValidationError as error:
        problem = "it needs an `answer`" if answer is ABSENT else "its `answer` is invalid"
        raise InvalidAnswer(f"{problem}: {explain(error)}") from None


def _default(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default
