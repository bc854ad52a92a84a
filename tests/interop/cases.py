"""The conversations that every server is put through. Only `url` and `dialect` differ."""

from dataclasses import dataclass, field
from itertools import groupby

REASON = "keep it for audit"


@dataclass(frozen=True)
class Case:
    say: str
    decisions: dict = field(default_factory=dict)
    """What to do about the deletion of each path."""
    runs: list = field(default_factory=list)
    """The paths that must really be deleted."""
    rules: list = field(default_factory=list)
    expect: dict = field(default_factory=dict)

    def scenario(self, target, url):
        rules = _rules(target, self.decisions)
        turn = {"say": self.say, "policy": rules + self.rules, "expect": self.expect}
        following = {"say": "hello", "expect": {"text": "Hello there.", "effects": []}}
        scenario = {"effects": "/effects", "plugins": ["dojo"], "timeout": 60}
        return target.settings(url) | scenario | {"turns": [turn, following]}


def _rules(target, decisions):
    if not target.reviews_a_batch:
        return [_matching(target, path) | decision for path, decision in decisions.items()]
    alike = groupby(decisions, key=decisions.get)
    return [{"value": [{"path": path} for path in paths]} | decision for decision, paths in alike]


def _matching(target, path):
    if target.names_the_tool:
        return {"tool": "delete_file", "args": {"path": path}}
    return {"value": {"path": path}}


def _says(*words):
    return {"text": {"regex": "".join(f"(?=.*{word})" for word in words) + ".*"}}


YES, NO = {"do": "approve"}, {"do": "reject", "reason": REASON}
_BACKGROUND = "Background changed successfully"

CASES = {
    "hello": Case("weather", expect=_says("Sunny in Paris")),
    "approve": Case("delete", {"report.txt": YES}, ["report.txt"], expect=_says("Deleted report")),
    "reject": Case("delete", {"report.txt": NO}),
    "cancel": Case("delete", {"report.txt": {"do": "cancel"}}),
    "edit": Case("delete", {"report.txt": YES | {"edit": {"path": "other.txt"}}}, ["other.txt"]),
    "two calls": Case("delete two", {"a.txt": YES, "b.txt": YES}, ["a.txt", "b.txt"]),
    "split": Case("delete two", {"a.txt": YES, "b.txt": NO}, ["a.txt"]),
    "mixed": Case(
        "mixed", {"report.txt": YES}, ["report.txt"], expect=_says(_BACKGROUND, "Deleted")
    ),
    "mixed, rejected": Case("mixed", {"report.txt": NO}, expect=_says(_BACKGROUND)),
    "task steps": Case(
        "plan",
        rules=[{"tool": "generate_task_steps", "do": "approve", "answer": {"deselect": [2, 4]}}],
        expect=_says("Step 1, Step 3, Step 5"),
    ),
}
