"""Editing a call's arguments on an approval card, and showing what the edit changed."""

import difflib
import json
import re

from rich.text import Text

from signoff import Call, Decision, Obj, Prompt

_DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}
_DIFF_HEADER_LINES = 3  # ---, +++ and the first @@


async def edit_arguments(proposed: Obj, prompt: Prompt, has_form: bool) -> None:
    """Let the person change `prompt.edited_args`, and show how they differ from the proposal."""
    text = _pretty(proposed if prompt.edited_args is None else prompt.edited_args)
    while True:
        text = await prompt.edit(text)
        call = Call("", "", text)
        problem = call.unreadable if text.strip() else "its arguments are empty"
        if not problem and not has_form:  # with a form, it is checked once that is filled in
            problem = prompt.objection(Decision("approved", edited_args=call.args))
        if not problem:
            edited = call.args or {}
            prompt.show(_diff(proposed, edited))
            has_changed = _pretty(edited) != _pretty(proposed)  # as text, since 1 == True
            prompt.edited_args = edited if has_changed else None
            return
        prompt.show(Text(f"That edit cannot be used: {problem}.", "red"))
        if await prompt.choose({"e": "edit again", "d": "discard the edit"}) == "d":
            return


def _diff(before: Obj, after: Obj) -> Text:
    lines = list(difflib.unified_diff(_lines(before), _lines(after), lineterm=""))
    shown = [
        Text("  …", "dim") if line.startswith("@") else Text(line, _DIFF_STYLES[line[0]])
        for line in lines[_DIFF_HEADER_LINES:]
    ]
    return Text("\n").join(shown or [Text("No change.", "dim")])


def _lines(args: Obj) -> list[str]:
    """The arguments as JSON, but with each line of a text on a line of its own."""
    # Every escape is matched, so that an escaped backslash before an `n` is not taken for a break.
    text = re.sub(r"\\.", lambda m: "\n    ▏" if m[0] == r"\n" else m[0], _pretty(args))
    return text.split("\n")


def _pretty(args: Obj) -> str:
    return json.dumps(args, indent=2, ensure_ascii=False)
