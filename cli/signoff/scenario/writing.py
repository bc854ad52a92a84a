"""YAML for people to paste or keep: rules and scenarios made from what happened."""

import re
import sys
from typing import Any

import yaml

from signoff.core.gates import Gate
from signoff.matching.syntax import literally
from signoff.redaction import MASK, Redactor
from signoff.values import ABSENT, Json, Obj, dump, parse, patch_between

_DO = {"approved": "approve", "rejected": "reject", "cancelled": "cancel"}


class Inline(dict[str, Any]):
    """A mapping that is written on one line."""


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that indents lists and writes no aliases."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Inline, lambda d, m: d.represent_mapping("tag:yaml.org,2002:map", m, True))
# Text that YAML 1.2 would read as a number has to be quoted as well.
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+.]?\d[\w.+-]*$"), None)


def to_yaml(value: Json) -> str:
    options: Obj = {"sort_keys": False, "allow_unicode": True, "width": sys.maxsize}
    return str(yaml.dump(value, Dumper=_Dumper, **options))


def matching(gate: Gate) -> Inline:
    """The keys of a rule that matches this gate."""
    if gate.call:
        args = {key: literally(value) for key, value in (gate.call.args or {}).items()}
        tool = re.sub(r"[*?[]", r"[\g<0>]", gate.call.name)
        return Inline(tool=tool, args=args) if args else Inline(tool=tool)
    if gate.message:
        return Inline(message=gate.message)
    return Inline() if gate.value is ABSENT else Inline(value=literally(gate.value))


def rule_for(gate: Gate) -> Inline:
    """The rule that repeats this gate's decision, or one to start from if it has none."""
    rule, decision = matching(gate), gate.decision
    if gate.call and not gate.is_no:
        rule["exact"] = True
    elif gate.value is not ABSENT and not gate.is_no:  # "Go on?" does not say what is approved
        rule["value"] = literally(gate.value)
    if decision is None:
        suggestion = {"answer": "YOUR ANSWER"} if gate.is_question else {"do": "approve"}
        return Inline(rule | suggestion)
    if decision.status in _DO:
        rule["do"] = _DO[decision.status]
    if decision.reason and decision.status == "rejected":
        rule["reason"] = decision.reason
    if decision.edited_args is not None and gate.call:
        rule["edit"] = patch_between(gate.call.args, decision.edited_args)
    if decision.answer is not ABSENT:
        rule["answer"] = parse(dump(decision.answer))
    return rule


def masked_rule(rule: Obj, redactor: Redactor) -> Inline:
    """The rule with its secrets masked, before YAML gets to quote them in ways of its own."""
    masked = Inline(rule)
    for key in ("args", "edit", "answer", "value", "message", "reason"):
        if key in rule:
            masked[key] = redactor.value(rule[key])
    return masked


def how_to_answer(gates: list[Gate], redactor: Redactor) -> str:
    """Lines to append to the error about gates that nobody decided."""
    gates = [gate for gate in gates if gate.asked_by is None]
    if not gates:
        return "\n  Nobody is at a terminal to ask, so nothing was sent."
    rules = [rule_for(gate) for gate in gates]
    masked = redactor.thoroughly(lambda each: [masked_rule(r, redactor) for r in each], rules)
    lines = ["Nobody is at a terminal to ask, so nothing was sent. A rule can decide it:"]
    lines += [f"  {line}" for line in to_yaml({"policy": masked}).splitlines()]
    if masked != rules:
        lines.append(f"In place of {MASK}, write the value, or {{exists: true}} to allow any.")
    for gate in gates:
        pause = gate.pause
        if pause and gate.is_question:
            schema = pause.schema and f"The answer must fit {dump(pause.schema).decode()}"
            lines.append(schema or f"If this is a yes or no: {pause.why_not('approve')}")
    return "".join(f"\n  {line}" for line in dict.fromkeys(lines))
