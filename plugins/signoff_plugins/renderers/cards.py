"""The approval card, and its keys."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from signoff import (
    Call,
    CallBlock,
    Decision,
    InteractiveBlock,
    Obj,
    PauseBlock,
    Prompt,
    UIActionBlock,
)
from signoff_plugins.renderers import forms
from signoff_plugins.renderers.calls import draw_call

_MARKS = {
    "approved": ("✓", "green"),
    "answered": ("✓", "green"),
    "rejected": ("✗", "red"),
    "cancelled": ("⊘", "yellow"),
}


def draw(block: InteractiveBlock) -> RenderableType:
    return _card(block) if block.decision is None else _outcome(block, block.decision)


def draw_action(block: UIActionBlock) -> RenderableType:
    was_decided = block.decision is not None and block.needs_decision
    return draw(block) if was_decided else draw_call(block)


async def ask(block: InteractiveBlock, prompt: Prompt) -> Decision:
    prompt.show(_card(block) if isinstance(block, UIActionBlock) else block)
    original = prompt.original
    proposed = (original.call.args if original.call else None) or {}
    form = _form_of(original)
    keys, yes = _keys(original, prompt, has_form=form is not None), Decision("approved")
    while (key := await prompt.choose(keys)) == "e":
        current = proposed if yes.edited_args is None else yes.edited_args
        edited = await _edit(current, prompt, has_form=form is not None)
        if edited is not None:
            prompt.show(_difference(proposed, edited))
            is_changed = _pretty(edited) != _pretty(proposed)
            yes = Decision("approved", edited_args=edited if is_changed else None)
            keys["y"] = "approve as edited" if is_changed else "approve"
            keys.pop("a", None)
    if key == "n":
        return Decision("rejected", await _reason(block, prompt))
    if key == "c":
        return Decision("cancelled")
    if form:
        return await forms.complete(yes, form, prompt)
    return replace(yes, always=key == "a")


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
    offers = [
        ("y", "approve and fill in" if has_form else "approve", not against_yes),
        ("n", "reject", not against_no),
        ("e", "edit", can_approve_call and takes_edits),
        ("a", "always", can_approve_call and not has_form),
        ("c", "cancel", not prompt.objection(Decision("cancelled"))),
    ]
    return {key: label for key, label, is_offered in offers if is_offered}


async def _reason(block: InteractiveBlock, prompt: Prompt) -> str | None:
    if isinstance(block, PauseBlock) and not block.action and block.pause.why_not("reason"):
        prompt.show(Text("This server cannot carry a reason; it is only kept here.", "yellow"))
    return (await prompt.line("Reason (optional): ")).strip() or None


async def _edit(args: Obj, prompt: Prompt, has_form: bool) -> Obj | None:
    """None if the person gives up on the edit."""
    text = _pretty(args)
    while True:
        text = await prompt.edit(text)
        call = Call("", "", text)
        problem = call.unreadable if text.strip() else "its arguments are empty"
        if not (problem or has_form):  # with a form, it is checked once that is filled in
            problem = prompt.objection(Decision("approved", edited_args=call.args))
        if not problem:
            return call.args
        prompt.show(Text(f"That edit cannot be used: {problem}.", "red"))
        if await prompt.choose({"e": "edit again", "d": "discard the edit"}) == "d":
            return None


def _difference(before: Obj, after: Obj) -> Text:
    old, new = _pretty(before).split("\n"), _pretty(after).split("\n")
    lines = list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[3:]
    styles = {"+": "green", "-": "red", " ": "dim"}
    shown = [Text(line, styles[line[0]]) for line in lines] or [Text("No change.", "dim")]
    return Text("\n").join(shown)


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
    elif block.value != block.message and isinstance(block.value, dict | list | str):
        yield Text(json.dumps(block.value, indent=2, ensure_ascii=False), "cyan")
    if block.pause.expires_at:
        yield Text(f"Expires at {block.pause.expires_at}", "dim")
    if block.position[1] > 1 and block.pause.why_not("split"):
        yield Text("This server needs the same answer for the whole batch.", "yellow")


def _outcome(block: InteractiveBlock, decision: Decision) -> RenderableType:
    mark, colour = _MARKS[decision.status]
    words = f"{mark} {decision.status} by {decision.by.replace('person', 'you', 1)}"
    if decision.edited_args is not None:
        words += ", as edited"
    if decision.reason:
        words += f": {decision.reason}"
    return Group(Text(words, colour), _subject(block, decision.edited_args))


def _subject(block: InteractiveBlock, edited_args: Obj | None) -> RenderableType:
    called = block.inner if isinstance(block, PauseBlock) else block
    if not isinstance(called, CallBlock):
        return Text(f"● {block.summary()}")
    if edited_args is None:
        return called if isinstance(block, PauseBlock) else draw_call(called)
    edited = CallBlock(Call.of(called.call.id, called.call.name, edited_args))  # what really ran
    edited.set_result(called.result, called.failed)
    return draw_call(edited)
