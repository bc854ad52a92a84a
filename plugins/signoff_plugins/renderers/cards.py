"""The approval card, and its answers."""

import difflib
import json
import re
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from signoff import (
    Call,
    CallBlock,
    Decision,
    InteractiveBlock,
    Json,
    Obj,
    PauseBlock,
    Prompt,
    UIActionBlock,
)
from signoff_plugins.renderers import forms
from signoff_plugins.renderers.calls import draw_arguments, draw_call

_LONGEST_VALUE_IN_A_LIST = 40


def draw(block: InteractiveBlock) -> RenderableType:
    return _card(block) if block.decision is None else _subject(block, block.decision.edited_args)


async def ask(block: InteractiveBlock, prompt: Prompt) -> Decision:
    prompt.show(_card(block) if isinstance(block, UIActionBlock) else block)
    original = prompt.original
    proposed = (original.call.args if original.call else None) or {}
    form = _form_of(original)
    keys = _keys(original, prompt, has_form=form is not None)
    while True:
        key = await prompt.choose(keys)
        if key == "e":
            await _edit(proposed, prompt, has_form=form is not None)
            if prompt.edited_args is not None:
                keys.pop("a", None)
            keys["y"] = "approve" if prompt.edited_args is None else "approve as edited"
            continue
        if key == "a":
            key, may_vary = await _ask_what_may_vary(proposed, keys, prompt)
            if key == "y":
                return Decision("approved", always=True, may_vary=may_vary)
        if key == "i" and isinstance(original, PauseBlock):
            return await forms.complete(Decision("answered"), original.pause.schema or {}, prompt)
        if key == "n":
            return Decision("rejected", await _reason(block, prompt))
        if key == "c":
            return Decision("cancelled")
        if key == "y":
            yes = Decision("approved", edited_args=prompt.edited_args)
            return await forms.complete(yes, form, prompt) if form else yes


async def _ask_what_may_vary(
    args: Obj, keys: dict[str, str], prompt: Prompt
) -> tuple[str, tuple[str, ...]]:
    """The answer that ended the checklist, and the names of the arguments that were ticked."""
    if not args:
        return "y", ()
    prompt.show(Text("Later calls are approved too, if only ticked arguments differ.", "dim"))
    noes = {key: label for key, label in keys.items() if key in ("n", "c")}
    items = [f"{name}: {_start_of(value)}" for name, value in args.items()]
    key, ticked = await prompt.checklist(
        "May vary", items, [False] * len(args), {"y": "approve always", **noes, "b": "back"}
    )
    return key, tuple(name for name, is_ticked in zip(args, ticked, strict=True) if is_ticked)


def _start_of(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE_IN_A_LIST else f"{text[:_LONGEST_VALUE_IN_A_LIST]}…"


def _form_of(block: InteractiveBlock) -> Obj | None:
    """The schema of the input that the block's UI action takes, if it takes any."""
    runs_here = block.action if isinstance(block, PauseBlock) else block
    return runs_here.action.answer_schema if isinstance(runs_here, UIActionBlock) else None


def _keys(block: InteractiveBlock, prompt: Prompt, has_form: bool) -> dict[str, str]:
    """Only what can be honoured. A missing yes or no is explained."""
    # With a form, the objection to a plain yes is only that the form has yet to be filled in.
    against_yes = None if has_form else prompt.objection(Decision("approved"))
    against_no = prompt.objection(Decision("rejected"))
    for verb, objection in (("approve", against_yes), ("reject", against_no)):
        if objection:
            prompt.show(Text(f"Cannot {verb}: {objection}.", "yellow"))
    can_approve_call = block.call is not None and not against_yes
    if isinstance(block, PauseBlock) and not block.action:
        takes_edits = not block.pause.why_not("edit")
    else:
        takes_edits = isinstance(block, PauseBlock | UIActionBlock)
    takes_input = isinstance(block, PauseBlock) and not block.action and block.pause.takes_answer
    offers = [
        ("y", "approve and fill in" if has_form else "approve", not against_yes),
        ("n", "reject", not against_no),
        ("e", "edit", can_approve_call and takes_edits),
        # A call that a rule cannot decide is asked about every time.
        ("a", "always", can_approve_call and not has_form and not block.doubt),
        ("i", "give input", takes_input),
        ("c", "cancel", not prompt.objection(Decision("cancelled"))),
    ]
    return {key: label for key, label, is_offered in offers if is_offered}


async def _reason(block: InteractiveBlock, prompt: Prompt) -> str | None:
    if isinstance(block, PauseBlock) and not block.action and block.pause.why_not("reason"):
        prompt.show(Text("This server cannot carry a reason; it is only kept here.", "yellow"))
    return (await prompt.line("Reason (optional): ")).strip() or None


async def _edit(proposed: Obj, prompt: Prompt, has_form: bool) -> None:
    """Let the person change `prompt.edited_args`, and show how they differ from the proposal."""
    text = _pretty(proposed if prompt.edited_args is None else prompt.edited_args)
    while True:
        text = await prompt.edit(text)
        call = Call("", "", text)
        problem = call.unreadable if text.strip() else "its arguments are empty"
        if not (problem or has_form):  # with a form, it is checked once that is filled in
            problem = prompt.objection(Decision("approved", edited_args=call.args))
        if not problem:
            edited = call.args or {}
            prompt.show(_difference(proposed, edited))
            prompt.edited_args = edited if _pretty(edited) != _pretty(proposed) else None
            return
        prompt.show(Text(f"That edit cannot be used: {problem}.", "red"))
        if await prompt.choose({"e": "edit again", "d": "discard the edit"}) == "d":
            return


def _difference(before: Obj, after: Obj) -> Text:
    lines = list(difflib.unified_diff(_lines(before), _lines(after), lineterm=""))[3:]
    styles = {"+": "green", "-": "red", " ": "dim"}
    shown = [
        Text("  …", "dim") if line[0] == "@" else Text(line, styles[line[0]]) for line in lines
    ]
    return Text("\n").join(shown or [Text("No change.", "dim")])


def _lines(args: Obj) -> list[str]:
    """The arguments as JSON, but with each line of a text on a line of its own."""
    text = re.sub(r"\\.", lambda m: "\n    ▏" if m[0] == r"\n" else m[0], _pretty(args))
    return text.split("\n")


def _pretty(args: Obj) -> str:
    return json.dumps(args, indent=2, ensure_ascii=False)


def _card(block: InteractiveBlock) -> RenderableType:
    number, total = block.position
    title = "Input needed" if block.is_question else "Approval needed"
    title += f" · {number} of {total}" if total > 1 else ""
    body = Group(*_card_body(block))
    return Panel(body, title=Text(title, "bold"), title_align="left", border_style="yellow")


def _card_body(block: InteractiveBlock) -> Iterator[RenderableType]:
    if not isinstance(block, PauseBlock):
        yield block if isinstance(block, UIActionBlock) else Text(block.summary())
        return
    if block.message:
        yield Text(block.message.strip(), "italic")
    if block.inner:
        yield block.inner
    elif isinstance(block.value, dict):
        yield draw_arguments(block.value)
    elif block.value != block.message and isinstance(block.value, list | str):
        yield Text(json.dumps(block.value, indent=2, ensure_ascii=False), "cyan")
    if block.pause.expires_at:
        yield Text(f"Expires at {block.pause.expires_at}", "dim")
    if block.position[1] > 1 and block.pause.why_not("split"):
        yield Text("This server needs the same answer for the whole batch.", "yellow")


def _subject(block: InteractiveBlock, edited_args: Obj | None) -> RenderableType:
    """What was decided. The terminal puts the verdict above it."""
    called = block.inner if isinstance(block, PauseBlock) else None
    if called is None:
        return Text(f"● {block.summary()}")
    if edited_args is None:
        return called
    edited = CallBlock(Call.of(called.call.id, called.call.name, edited_args))  # what really ran
    edited.set_result(called.result, called.failed)
    return draw_call(edited)
