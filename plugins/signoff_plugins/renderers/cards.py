"""The approval card, and its keys."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from signoff import Call, Decision, InteractiveBlock, Obj, PauseBlock, Prompt, UIActionBlock
from signoff_plugins.renderers import forms

_MARKS = {
    "approved": ("✓", "green"),
    "answered": ("✓", "green"),
    "rejected": ("✗", "red"),
    "cancelled": ("⊘", "yellow"),
}


def draw(block: InteractiveBlock) -> RenderableType:
    return _card(block) if block.decision is None else _outcome(block, block.decision)


async def ask(block: InteractiveBlock, prompt: Prompt) -> Decision:
    prompt.show(_card(block) if isinstance(block, UIActionBlock) else block)
    action = block if isinstance(block, UIActionBlock) else getattr(block, "action", None)
    schema = action.action.answer_schema if isinstance(action, UIActionBlock) else None
    proposed = prompt.original.call and prompt.original.call.args
    yes = Decision("approved")
    offers = {
        "y": ("approve", yes),
        "n": ("reject", Decision("rejected")),
        "e": ("edit", replace(yes, edited_args=proposed or {})),
        "a": ("always", yes),
        "c": ("cancel", Decision("cancelled")),
    }
    objections = {key: prompt.objection(decision) for key, (_, decision) in offers.items()}
    if schema:  # what it objects to is the input that the form has yet to ask for
        objections |= {"y": None, "a": "it takes input"}
    elif proposed is None or block.call is None:
        objections["a"] = "there is no tool"
    if isinstance(block, PauseBlock) and not action:  # what the person types is checked later
        objections["e"] = block.pause.why_not("edit") or (
            block.call.unreadable if block.call else None
        )
    for key in ("y", "n"):
        if objections[key]:
            prompt.show(Text(f"Cannot {offers[key][0]}: {objections[key]}.", "yellow"))
    keys = {key: label for key, (label, _) in offers.items() if not objections[key]}

    while True:
        match await prompt.choose(keys):
            case "y" if schema:
                return replace(yes, answer=await forms.fill(schema, prompt))
            case "y":
                return yes
            case "a":
                return replace(yes, always=True)
            case "n":
                return Decision("rejected", await _reason(block, prompt))
            case "c":
                return Decision("cancelled")
            case _ if (
                edited := await _edit(yes.edited_args or proposed or {}, prompt)
            ) is not None:
                prompt.show(_difference(proposed or {}, edited))
                yes = Decision(
                    "approved",
                    edited_args=None if _pretty(edited) == _pretty(proposed or {}) else edited,
                )
                keys |= {"y": "approve as edited"}
                keys.pop("a", None)


async def _reason(block: InteractiveBlock, prompt: Prompt) -> str | None:
    if isinstance(block, PauseBlock) and not block.action and block.pause.why_not("reason"):
        prompt.show(Text("This server cannot carry a reason; it is only kept here.", "yellow"))
    return (await prompt.line("Reason (optional): ")).strip() or None


async def _edit(args: Obj, prompt: Prompt) -> Obj | None:
    """None if the person gives up on the edit."""
    text = _pretty(args)
    while True:
        text = await prompt.edit(text)
        call = Call("", "", text)
        problem = call.unreadable if text.strip() else "its arguments are empty"
        if not (
            problem := problem or prompt.objection(Decision("approved", edited_args=call.args))
        ):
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
    title += f" · {number} of {total}" * (total > 1)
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
        words += f", edited to {json.dumps(decision.edited_args, ensure_ascii=False)}"
    if decision.reason:
        words += f": {decision.reason}"
    inner = block.inner if isinstance(block, PauseBlock) else None
    return Group(Text(words, colour), inner or Text(f"● {block.summary()}"))
