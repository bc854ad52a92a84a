"""The one way to a yes. Rules, deciders, `--auto`, people and programs all come through here."""

from dataclasses import replace
from datetime import datetime

from signoff.core.decision import Decision
from signoff.core.gates import Gate
from signoff.core.pause import Ability, Pause
from signoff.core.rules import Rules
from signoff.errors import PolicyError, UnansweredError
from signoff.schemas import misfit
from signoff.values import ABSENT

_ABILITY: dict[str, Ability] = {
    "approved": "approve",
    "rejected": "reject",
    "cancelled": "cancel",
    "answered": "answer",
}


def authorize(gate: Gate, decision: Decision, rules: Rules) -> bool:
    """Put a decision on a gate. Outside the audit, nothing is sent without one from here.

    Gives False if the gate has one already: the first answer wins.
    Raises PolicyError, and leaves the gate undecided, if the decision may not be sent.
    """
    if gate.decision is not None:
        return False
    if decision.is_no:
        # A no is a no. Anything that it carried could read as a yes.
        decision = Decision(decision.status, decision.reason, by=decision.by)
    if why := objection(gate, decision, rules):
        raise refusal(gate, decision, why)
    # What was approved is what runs, whatever the caller does with its arguments afterwards.
    gate.decision = decision.isolated()
    return True


def objection(gate: Gate, decision: Decision, rules: Rules) -> str | None:
    """Why this decision may not be sent, and the way forward. None if it may."""
    if not decision.is_no:
        # Nothing approves what the --policy file refuses: as proposed, edited or answered.
        if why := rules.forbids(gate, decision):
            return why
        # Whoever approves must have seen the real arguments.
        if gate.call and gate.call.unreadable and gate.needs_decision:
            return f"{gate.call.unreadable}, so nobody can tell what would run. Reject it"
        if why := _wrong_kind_of_yes(gate, decision):
            return why
    # The server must read the decision as it is meant.
    if gate.pause:
        return _server_would_misread(gate, gate.pause, for_server(gate, decision))
    return None


def check_sendable(batch: list[Gate], now: datetime) -> None:
    """Raise unless the answers to a batch can leave now."""
    for gate in batch:
        if gate.decision is None:
            raise UnansweredError(f"nobody answered {gate.label}")
        if gate.pause and gate.pause.has_expired(now) and gate.status != "cancelled":
            raise PolicyError(
                f"the pause expired at {gate.pause.expires_at}, so the answer was not sent. "
                "It can only be cancelled now [INT-2]"
            )


def for_server(gate: Gate, decision: Decision) -> Decision:
    """What the server is told. A UI action runs here, and keeps its edit and answer to itself."""
    return replace(decision, edited_args=None, answer=ABSENT) if gate.ui_call else decision


def refusal(gate: Gate, decision: Decision, why: str) -> PolicyError:
    verb = _ABILITY[decision.status] if decision.edited_args is None else "edit"
    return PolicyError(f"cannot {verb} {gate.label}: {why}")


def _wrong_kind_of_yes(gate: Gate, decision: Decision) -> str | None:
    if decision.status == "answered" and decision.answer is ABSENT:
        return "there is no answer to send"
    if gate.ui_call:
        is_answer = decision.status == "answered"
        return "a UI action's `answer` goes with `do: approve`" if is_answer else None
    if gate.pause:
        return None  # its dialect knows what it takes
    if decision.edited_args is not None:
        return "it has no arguments to edit"
    if decision.status == "answered" and not gate.is_question:
        return "it needs `do: approve` or `do: reject`"
    return None


def _server_would_misread(gate: Gate, pause: Pause, decision: Decision) -> str | None:
    is_plain_verdict = decision.status in ("approved", "rejected") and decision.answer is ABSENT
    # A pause with no call and no schema may be a yes or no whose spelling is merely unknown.
    may_be_an_approval = gate.call or (pause.could_gate and not pause.schema)
    if is_plain_verdict and gate.is_question and not may_be_an_approval:
        or_cancel = "" if pause.why_not("cancel") else ", or use `do: cancel`"
        return f"it asks for input. Give the rule an `answer`{or_cancel}"

    # With an `answer`, the user spells the payload, so the server need not know a plain yes.
    needs = [_ABILITY[decision.status] if decision.answer is ABSENT else "answer"]
    if decision.edited_args is not None:
        needs.append("edit")
    for ability in needs:
        if why := pause.why_not(ability):
            return why
    if (why := pause.why_not("split")) and _splits_the_batch(gate, decision):
        return why
    if why := pause.dialect.objection(pause, decision):
        return why

    # A plain yes or no was read from the schema. What the user wrote has yet to be checked.
    if pause.schema and decision.says_more:
        problem = misfit(pause.dialect.spell(pause, decision), pause.schema)
        return problem and f"it does not fit the server's responseSchema: {problem}"
    return None


def _splits_the_batch(gate: Gate, decision: Decision) -> bool:
    decided = [other for other in gate.batch if other.pause and other.decision]
    return any(other.status != decision.status for other in decided)
