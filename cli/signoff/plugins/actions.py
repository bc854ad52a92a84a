"""Making UI actions: from a typed function, or from a fixed result."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeAlias, TypeVar, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, create_model

from signoff.blocks.context import Context
from signoff.schemas import explain, misfit
from signoff.ui_actions import REFUSAL, ActionFailed, InvalidAnswer, UIAction
from signoff.values import ABSENT, Json, Obj, dump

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
        function.__dict__["ui_action"] = _describe(function, confirm, refusal)
        return function

    return decorate


def action_of(function: object) -> UIAction:
    action = getattr(function, "ui_action", None)
    if not isinstance(action, UIAction):
        raise TypeError(f"{function!r} needs the decorator @signoff.ui_action(confirm=...)")
    return action


def fixed_action(
    name: str,
    description: str,
    parameters: Obj,
    result: Json,
    confirm: bool,
    refusal: str,
    error: str | None,
) -> UIAction:
    async def give() -> Json:
        if error:
            raise ActionFailed(error)
        return result

    def bind(args: Obj, answer: Json, context: object) -> Callable[[], Any]:
        if problem := misfit(args, parameters):
            raise ValueError(problem)
        if answer is not ABSENT:
            raise InvalidAnswer("it takes no `answer`")
        return give

    return UIAction(name, description, parameters, confirm, refusal, bind)


def _describe(function: Callable[..., Any], confirm: bool, refusal: str) -> UIAction:
    hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters
    wants_context = [name for name in parameters if hints.get(name) is Context]
    answers = {
        name: TypeAdapter(hints[name])
        for name in parameters
        if _FROM_PERSON in getattr(hints.get(name), "__metadata__", ())
    }
    # Under aliases, a parameter may be called anything, `json` and `model_config` included.
    names = [name for name in parameters if name not in (*wants_context, *answers)]
    fields: dict[str, Any] = {
        f"p{n}": (Annotated[hints.get(name, Any), Field(alias=name)], _default(parameters[name]))
        for n, name in enumerate(names)
    }
    model = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    def bind(args: Obj, answer: Json, context: object) -> Callable[[], Any]:
        try:
            valid = model.model_validate_json(dump(args), strict=True)
        except ValidationError as error:
            raise ValueError(explain(error)) from None
        given = {name: getattr(valid, f"p{n}") for n, name in enumerate(names)}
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
