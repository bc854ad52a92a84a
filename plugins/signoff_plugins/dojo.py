"""The two UI actions of AG-UI's demo front end, the dojo. Declare it: `plugins: [dojo]`."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from pydantic import BaseModel, ValidationInfo, model_validator
from rich.color import Color, ColorParseError
from rich.console import Group
from rich.padding import Padding
from rich.text import Text

from signoff import Answer, Context, Decision, Prompt, Renderer, UIActionBlock, dig, ui_action

_REFUSAL = "The user rejected all proposed steps."
_CSS_COLOURS = {
    "black": "#000000",
    "blue": "#0000ff",
    "brown": "#a52a2a",
    "coral": "#ff7f50",
    "gold": "#ffd700",
    "gray": "#808080",
    "green": "#008000",
    "grey": "#808080",
    "indigo": "#4b0082",
    "navy": "#000080",
    "orange": "#ffa500",
    "pink": "#ffc0cb",
    "purple": "#800080",
    "red": "#ff0000",
    "teal": "#008080",
    "yellow": "#ffff00",
}


@ui_action(confirm=False)
async def change_background(background: str, context: Context) -> str:
    """Change the background of the chat. Takes a CSS colour or gradient."""
    context.data["background"] = background
    context.accent = next(iter(_colours(background)), None)
    return "Background changed successfully."


# One step of a task. A docstring would be sent to the agent, as part of the tool's schema.
class Step(BaseModel):
    description: str
    status: str = "enabled"


class Selection(BaseModel):
    """Changes to the proposed selection. Steps count from 1."""

    deselect: list[int] = []
    select: list[int] = []

    @model_validator(mode="after")
    def _steps_exist(self, info: ValidationInfo) -> Self:
        count = len(dig(info.context, "steps"))
        for number in (*self.deselect, *self.select):
            if not 1 <= number <= count:
                raise ValueError(f"there is no step {number}; they go from 1 to {count}")
        return self

    def includes(self, number: int, step: Step) -> bool:
        if number in self.deselect:
            return False
        return number in self.select or step.status != "disabled"


@ui_action(confirm=True, refusal=_REFUSAL)
async def generate_task_steps(steps: list[Step], selection: Answer[Selection]) -> str:
    """Propose the steps of a task, each enabled or disabled. The user chooses which to do."""
    chosen = [step.description for n, step in enumerate(steps, 1) if selection.includes(n, step)]
    return f"The user selected the following steps: {', '.join(chosen)}" if chosen else _REFUSAL


def draw_background(block: UIActionBlock) -> Text:
    background = str(dig(block.call.args, "background"))
    swatch = Text()
    colours = _colours(background) or ["#808080"]
    for colour in colours:
        swatch.append("█" * max(1, 24 // len(colours)), colour)
    return Text.assemble(swatch, f" background: {background}")


async def choose_steps(block: UIActionBlock, prompt: Prompt) -> Decision:
    steps = [Step(**step) for step in dig(block.call.args, "steps")]
    proposed = [step.status != "disabled" for step in steps]
    labels = [step.description for step in steps]
    key, ticked = await prompt.checklist(
        "Select steps", labels, proposed, {"y": "confirm", "n": "reject all"}
    )
    if key == "n":
        return Decision("rejected")
    changed = [n for n in range(len(steps)) if ticked[n] != proposed[n]]
    answer = {"deselect": [n + 1 for n in changed if proposed[n]]}
    if selected := [n + 1 for n in changed if not proposed[n]]:
        answer["select"] = selected
    return Decision("approved", answer=answer)


def draw_steps(block: UIActionBlock) -> Group:
    proposed = (f"· {step['description']}" for step in dig(block.call.args, "steps"))
    body = Text(f"→ {block.result}", "dim") if block.result else Text("\n".join(proposed))
    heading = Text.assemble(("● ", "cyan"), (block.call.name, "bold"))
    return Group(heading, Padding(body, (0, 0, 0, 2), expand=False))


def _colours(css: str) -> list[str]:
    """The colours that a CSS value names, each as #rrggbb."""
    found = []
    for word in re.findall(r"#[0-9a-f]{6}\b|#[0-9a-f]{3}\b|rgb\([\d, ]+\)|[a-z]+", css.lower()):
        if len(word) == 4 and word[0] == "#":
            word = "#" + "".join(digit * 2 for digit in word[1:])
        with suppress(ColorParseError):
            found.append(Color.parse(_CSS_COLOURS.get(word, word)).get_truecolor().hex)
    return found


def _is_call_of(block: UIActionBlock, action: Callable[..., Any]) -> bool:
    """Whether it calls this very action, and not another plugin's of the same name."""
    return block.call.name == action.__name__ and block.action.function is action


def _changed_the_background(block: UIActionBlock) -> bool:
    has_run = block.status == "approved" and not block.failed
    return has_run and _is_call_of(block, change_background)


def _proposes_steps(block: UIActionBlock) -> bool:
    return _is_call_of(block, generate_task_steps) and not block.invalid


def signoff_actions() -> list[Callable[..., Any]]:
    return [change_background, generate_task_steps]


def signoff_renderers() -> list[Renderer[UIActionBlock]]:
    return [
        Renderer(UIActionBlock, draw_background, when=_changed_the_background),
        Renderer(UIActionBlock, draw_steps, choose_steps, when=_proposes_steps),
    ]
