"""The approval card: how it is drawn, and the answers that it offers."""

import json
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
from signoff_plugins.renderers.edits import edit_arguments

_MAX_PREVIEW = 40


def draw(block: InteractiveBlock) -> RenderableType:
    if block.decision is None:
        return _card(block)
    return _decided_subject(block, block.decision.edited_args)


async def ask(block: InteractiveBlock, prompt: Prompt) -> Decision:
    """Show the card, and ask until there is a decision."""
    prompt.show(_card(block) if isinstance(block, UIActionBlock) else block)
    original = prompt.original
    proposed = (original.call.args if original.call else None) or {}
    form = _form_of(original)
    keys = _offered_keys(original, prompt, has_form=form is not None)
    while True:
        key = await prompt.choose(keys)
        if key == "e":
            await edit_arguments(proposed, prompt, has_form=form is not None)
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
            return Decision("rejected", await _ask_reason(block, prompt))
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
    refusals = {key: label for key, label in keys.items() if key in ("n", "c")}
    items = [f"{name}: {_preview(value)}" for name, value in args.items()]
    key, ticked = await prompt.checklist(
        "May vary", items, [False] * len(args), {"y": "approve always", **refusals, "b": "back"}
    )
    return key, tuple(name for name, is_ticked in zip(args, ticked, strict=True) if is_ticked)


def _preview(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_PREVIEW else f"{text[:_MAX_PREVIEW]}…"


def _form_of(block: InteractiveBlock) -> Obj | None:
    """The schema of the input that the block's UI action takes, if it takes any."""
    runs_here = block.action if isinstance(block, PauseBlock) else block
    return runs_here.action.answer_schema if isinstance(runs_here, UIActionBlock) else None


def _offered_keys(block: InteractiveBlock, prompt: Prompt, has_form: bool) -> dict[str, str]:
    """The answers that can be honoured, by key. A missing yes or no is explained on the card."""
    # With a form, the objection to a plain yes is only that the form has yet to be filled in.
    against_yes = None if has_form else prompt.objection(Decision("approved"))
    against_no = prompt.objection(Decision("rejected"))
    for verb, objection in (("approve", against_yes), ("reject", against_no)):
        if objection:
            prompt.show(Text(f"Cannot {verb}: {objection}.", "yellow"))
    can_approve_call = block.call is not None and not against_yes
    if isinstance(block, PauseBlock) and not block.action:  # the server runs this one
        takes_edits = not block.pause.why_not("edit")
        takes_input = block.pause.takes_answer
    else:
        takes_edits = isinstance(block, PauseBlock | UIActionBlock)
        takes_input = False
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


async def _ask_reason(block: InteractiveBlock, prompt: Prompt) -> str | None:
    if isinstance(block, PauseBlock) and not block.action and block.pause.why_not("reason"):
        prompt.show(Text("This server cannot carry a reason; it is only kept here.", "yellow"))
    return (await prompt.line("Reason (optional): ")).strip() or None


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


def _decided_subject(block: InteractiveBlock, edited_args: Obj | None) -> RenderableType:
    """What was decided. The terminal puts the verdict above it."""
    called = block.inner if isinstance(block, PauseBlock) else None
    if called is None:
        return Text(f"● {block.summary()}")
    if edited_args is None:
        return called
    edited = CallBlock(Call.of(called.call.id, called.call.name, edited_args))  # what really ran
    edited.set_result(called.result, called.failed)
    return draw_call(edited)
