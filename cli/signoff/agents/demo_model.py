"""The built-in agent's script. A keyword in the user's message picks the reply."""

import re
from dataclasses import dataclass, field

from signoff.values import Json, Obj, dig

WEATHER = {"conditions": "sunny", "temperature": 20}
_STEPS = ("Pick a launch window", "Book the rocket", "Pack supplies", "Train the crew", "Lift off")
_BOOKING = {
    "reason": "input_required",
    "message": "Who is the table for?",
    "responseSchema": {
        "type": "object",
        "properties": {
            "name": {"type": "string", "title": "Name", "minLength": 1},
            "guests": {"type": "integer", "title": "Guests", "minimum": 1, "default": 2},
            "seating": {"type": "string", "title": "Seating", "enum": ["inside", "terrace"]},
            "birthday": {"type": "boolean", "title": "Birthday", "default": False},
        },
        "required": ["name", "guests"],
    },
}
_HELP = """Hello! I am a **scripted** agent. Try:

- `delete report.txt`, or `delete a.tmp and b.txt`
- `plan a trip to Mars`
- `make the background teal`
- `weather in Paris`
- `book a table`
- `remember to buy milk`
"""


@dataclass
class Step:
    """What the model does in reply to one message."""

    text: str = ""
    thought: str = ""
    calls: list[tuple[str, Obj]] = field(default_factory=list)
    events: list[Obj] = field(default_factory=list)
    question: Obj | None = None


def next_step(prompt: str, client_tools: set[str]) -> Step:
    lowered = prompt.lower()
    last_word = (prompt.split() or [""])[-1].strip(".?!")
    if "delete" in lowered:
        paths = re.findall(r"[\w./-]+\.\w+", prompt) or ["report.txt"]
        deletions = [("delete_file", {"path": path}) for path in paths]
        return Step(thought="Deleting cannot be undone, so I will ask first.", calls=deletions)
    if "weather" in lowered:
        return Step(calls=[("get_weather", {"city": last_word if " in " in lowered else "Paris"})])
    if "background" in lowered:
        colour = "blue" if last_word.lower() == "background" else last_word
        return _ui_action("change_background", {"background": colour}, client_tools)
    if "plan" in lowered:
        steps = [{"description": step, "status": "enabled"} for step in _STEPS]
        return _ui_action("generate_task_steps", {"steps": steps}, client_tools)
    if "book" in lowered:
        return Step(question=_BOOKING)
    if "remember" in lowered:
        note = re.sub(r"(?is)^.*?remember( to)?", "", prompt).strip()
        snapshot = {"type": "STATE_SNAPSHOT", "snapshot": {"notes": []}}
        delta = {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/notes/-", "value": note}]}
        return Step("Noted.", events=[snapshot, delta])
    return Step(_HELP)


def after_ui_action(result: str) -> str:
    if chosen := result.partition("selected the following steps: ")[2]:
        return f"I will go ahead with: {chosen}."
    if "rejected" in result:
        return "Understood. I will not go ahead."
    return "That did not work." if result.startswith("Error") else "Done. How does it look?"


def after_refusal(path: str, entry: Obj) -> str:
    if entry["status"] == "cancelled":
        return f"Cancelled, so {path} stays."
    reason = dig(entry, "payload", "reason")
    return f"I kept {path}: {reason}." if reason else f"I kept {path}."


def after_question(answer: Json) -> str:
    if not dig(answer, "name"):
        return "No booking, then."
    return f"Booked a table for {answer.get('guests', 2)} in the name of {answer['name']}."


def _ui_action(tool: str, args: Obj, client_tools: set[str]) -> Step:
    if tool in client_tools:
        return Step(calls=[(tool, args)])
    return Step(f"That takes the client tool `{tool}`. Declare it with `--plugin dojo`.")
