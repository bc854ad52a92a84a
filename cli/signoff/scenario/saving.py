"""Saving a conversation as a scenario that repeats it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from signoff.blocks.turn import Turn
from signoff.core.decision import UNPROMPTED
from signoff.core.gates import Gate
from signoff.errors import UsageError
from signoff.files import relative_path
from signoff.plugins.finding import is_file
from signoff.redaction import CREDENTIAL_NAME, MASK, Redactor
from signoff.scenario.format import Settings
from signoff.scenario.secrets import learn_from
from signoff.scenario.sources import Source
from signoff.scenario.variables import VARIABLE
from signoff.scenario.writing import Inline, masked_rule, matching, rule_for, to_yaml
from signoff.values import ABSENT, Json, Obj, merge_patch, same

_COPIED = (
    *("settings", "client_tools", "agent", "dialect", "state", "context"),
    *("forwarded_props", "messages", "timeout", "decision_timeout", "max_rounds", "redact"),
)


def as_scenario(
    turns: Sequence[Turn], sources: Sequence[Source[Settings]], path: Path, redactor: Redactor
) -> tuple[str, list[str]]:
    """The file's text, and what its owner should know about it.

    `sources` are the flags, and then the signoff.yaml files. Nothing is copied from those files:
    they apply to the scenario anyway, and a copy would go on overriding them.
    """
    learn_from(turns, redactor)
    saver = _Saver(redactor.without_words_of("\n".join(turn.say for turn in turns)))
    kept = [turn for turn in turns if saver.can_repeat(turn)]
    if not kept:
        raise UsageError("there is no finished turn to save")
    document = saver.settings(sources[0], path)
    document["turns"] = [saver.turn(turn, path.resolve().parent) for turn in kept]
    if sources[0].spec.thread_id:
        saver.notes.append("It starts a new thread, without what the server held of this one.")
    if files := [source.document.file for source in sources[1:] if source.document.value]:
        saver.notes.append(f"It does not repeat the settings of {', '.join(files)}.")
    if saver.variables:
        saver.notes.append(f"It reads {', '.join(sorted(saver.variables))} from the environment.")
    return to_yaml(document), list(dict.fromkeys(saver.notes))


class _Saver:
    """The builder of a saved scenario's parts. It collects notes on what it had to change."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.notes: list[str] = []
        self.variables: set[str] = set()

    def can_repeat(self, turn: Turn) -> bool:
        finished = turn.record.ran_to_its_end and not turn.errors
        if not finished:
            self.notes.append("Turns that failed or were interrupted are left out.")
        return finished

    def settings(self, flags: Source[Settings], path: Path) -> Obj:
        given = flags.document.value
        headers = {name: self._header(name, text) for name, text in flags.spec.headers.items()}
        plugins = [flags.plugin(name) for name in flags.spec.plugins]
        folder = path.resolve().parent
        settings = {
            "url": self._url(given.get("url", "")),
            "headers": headers,
            "plugins": [
                relative_path(p, folder).as_posix() if is_file(p) else p
                for p in dict.fromkeys(plugins)
            ],
        }
        settings = {key: value for key, value in settings.items() if value}
        settings |= {key: self._masked(given[key]) for key in _COPIED if key in given}
        self.variables.update(VARIABLE.findall(to_yaml(settings)))
        return settings

    def turn(self, turn: Turn, folder: Path) -> Obj:
        files = [relative_path(each.path, folder).as_posix() for each in turn.attachments]
        decided = [g for g in turn.record.answered if g.decision and g.decision.by != UNPROMPTED]
        for gate in decided:
            edited = gate.decision and gate.decision.edited_args
            patch = rule_for(gate).get("edit")
            if edited and gate.call and not same(merge_patch(gate.call.args, patch), edited):
                self.notes.append("An `edit` cannot set null; that key is removed instead.")
        ruled = {gate.call for gate in decided}  # a rule has their arguments
        calls = [Gate(record.call) for record in turn.record.calls if record.call.name]
        expect = {
            "approvals": [Inline(_tool_of(gate), status=gate.status) for gate in decided],
            "calls": [
                _tool_of(each) if each.call in ruled else self._loosened(matching(each))
                for each in calls
            ],
        }
        policy = [self._rule(gate) for gate in decided]
        expect = {key: entries for key, entries in expect.items() if entries or key == "approvals"}
        return {
            "say": self._masked(turn.say),
            **({"attach": files} if files else {}),
            **({"policy": policy} if policy else {}),
            "expect": expect,
        }

    def _rule(self, gate: Gate) -> Inline:
        """The rule that repeats a decision. A yes is never wider than what was approved."""
        rule = rule_for(gate)
        if gate.is_no:
            return self._loosened(rule)
        if gate.call is None and gate.value is ABSENT and not gate.message:
            rule |= {"message": {"exists": False}, "value": {"exists": False}}
        if same(rule, masked_rule(rule, self._redactor)):
            return rule
        self.notes.append(
            "A rule would have had to spell out a secret, so it says `do: ask`. "
            "To run it with nobody there, write what it may approve."
        )
        conditions = {key: rule[key] for key in rule if key not in ("do", "edit", "answer")}
        return self._loosened(conditions | {"do": "ask"})

    def _loosened(self, entry: Obj) -> Inline:
        """Where a matcher would spell out a secret, it only asks that there is a value."""
        safe, masked = Inline(entry), masked_rule(entry, self._redactor)
        for key, value in entry.items():
            if same(value, masked[key]):
                continue
            if key == "args":
                names = [name for name in value if name in masked[key]]
                safe[key] = {
                    n: value[n] if same(value[n], masked[key][n]) else {"exists": True}
                    for n in names
                }
                if len(names) < len(value):  # the secret is an argument's name
                    safe.pop("exact", None)
            else:
                safe[key] = self._masked(value) if key == "reason" else {"exists": True}
        return safe

    def _masked(self, value: Json) -> Json:
        masked = self._redactor.value(value)
        if not same(masked, value):
            self.notes.append(
                f"A secret was replaced by {MASK}; check that line before you run it."
            )
        return masked

    def _header(self, name: str, value: str) -> str:
        if VARIABLE.search(value):
            return value
        secret = re.sub(r"(?i)^(bearer|basic|token) ", "", value)
        scheme = value.removesuffix(secret)
        if not CREDENTIAL_NAME.search(name) and self._redactor.text(value) == value:
            return value
        return scheme + _placeholder(secret, re.sub(r"\W", "_", name).upper())

    def _url(self, url: str) -> str:
        has_secret = self._redactor.text(url) != url or "@" in urlsplit(url).netloc
        return _placeholder(url, "AGENT_URL") if has_secret and "${" not in url else url


def _tool_of(gate: Gate) -> Inline:
    return Inline(tool=matching(gate)["tool"]) if gate.call else Inline()


def _placeholder(secret: str, fallback: str) -> str:
    """Named after the variable that the shell took the secret from, if there is one."""
    names = sorted(name for name, value in os.environ.items() if value == secret and name != "_")
    return f"${{{names[0] if names else fallback}}}"
