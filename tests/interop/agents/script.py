"""What the servers share: the scripted model's replies, and the list of tools that really ran."""

from typing import Any
from uuid import uuid4

from fastapi import FastAPI

Call = tuple[str, dict[str, Any]]

STEPS = [{"description": f"Step {n}", "status": "enabled"} for n in range(1, 6)]
DELETE: Call = ("delete_file", {"path": "report.txt"})
BACKGROUND: Call = ("change_background", {"background": "blue"})
ASK: Call = ("ask_colour", {})
OPTIONS = [{"label": "green"}, {"label": "blue"}]
CHOICE = {"question": "Which colour?", "header": "Colour", "options": OPTIONS}
FIELD = {"field_name": "colour", "field_type": "str", "field_description": "Which colour?"}
SCRIPT: dict[str, list[Call]] = {
    "weather": [("get_weather", {"city": "Paris"})],
    "delete": [DELETE],
    "delete two": [("delete_file", {"path": "a.txt"}), ("delete_file", {"path": "b.txt"})],
    "background": [BACKGROUND],
    "plan": [("generate_task_steps", {"steps": STEPS})],
    "mixed": [BACKGROUND, DELETE],
    "ask": [ASK],
    "choose": [("ask_user", {"questions": [CHOICE]})],
    "fill in": [("get_user_input", {"user_input_fields": [FIELD]})],
    "ask then delete": [ASK, DELETE],
    "delete then ask": [DELETE, ASK],
}
CHATTY = "chatty "
"""Before a prompt, it makes the model say something ahead of its calls."""

app = FastAPI()
effects: list[dict[str, str]] = []


@app.get("/effects")
def read_effects() -> list[dict[str, str]]:
    return effects


@app.delete("/effects")
def clear_effects() -> None:
    effects.clear()


def next_step(prompt: str, results: list[str]) -> tuple[list[str], list[Call]]:
    """Return the text chunks and tool calls that answer a prompt and its tool results."""
    if results:
        return ["Result: ", " | ".join(results)], []
    prompt = prompt.strip().lower()
    if calls := SCRIPT.get(prompt.removeprefix(CHATTY)):
        return ["One moment."] if prompt.startswith(CHATTY) else [], calls
    return ["Hello ", "there."], []


def call_id() -> str:
    return f"call_{uuid4().hex[:8]}"
