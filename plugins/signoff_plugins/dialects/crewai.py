"""CrewAI's `@human_feedback`: one pause for a whole step, answered with one of its options."""

from collections.abc import Iterable

from signoff import ABSENT, Decision, Dialect, EndedRun, Json, Obj, Pause, Spelling, dig
from signoff_plugins.dialects.common import CREWAI_REASON

# The options are in the author's words. Only these leave no doubt.
_YES = {"approve", "approved", "accept", "accepted", "confirm", "confirmed", "yes"}
_NO = {"reject", "rejected", "deny", "denied", "decline", "declined", "no"}


class CrewAI(Dialect):
    """CrewAI's dialect, which finds the yes and the no among a step's options."""

    name = "crewai"
    results_follow = True
    cannot = {
        "cancel": "CrewAI takes a cancel for empty feedback and goes on with the step's first "
        "option, which can run the tool. Reject it instead, or give an `answer`"
    }

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        """Each pause once, whether it came as a CUSTOM event, in the outcome, or as both."""
        signals = [e["value"] for e in run.events if e["type"] == "CUSTOM" and self.reads(e)]
        by_id = {each["id"]: each for each in (*signals, *run.interrupts) if _is_feedback(each)}
        return [self._pause(interrupt, run) for interrupt in by_id.values()]

    def _pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        options = dig(interrupt, "responseSchema", "enum")
        options = options if isinstance(options, list) else []
        message, output = interrupt.get("message"), dig(interrupt, "metadata", "crewai", "output")
        spelling = _declared_spelling(run.declared, options) or _detected_spelling(options)
        advice = _how_to_answer(options)
        return Pause(
            interrupt["id"],
            self,
            message=message if isinstance(message, str) else None,
            value=ABSENT if output is None else output,
            spelling=spelling,
            takes_answer=True,
            schema=interrupt["responseSchema"] if options else None,
            cannot={} if spelling else {"approve": advice, "reject": advice},
        )

    def objection(self, pause: Pause, decision: Decision) -> str | None:
        options = dig(pause.schema, "enum")
        if options and decision.answer is not ABSENT and decision.answer not in options:
            return (
                "CrewAI would choose an option itself, which can run the tool. "
                f"Answer with one of {_listed(options)}"
            )
        return None

    def reads(self, event: Obj) -> bool:
        return event["name"] == "on_interrupt" and _is_feedback(event.get("value"))


def _is_feedback(interrupt: Json) -> bool:
    has_id = isinstance(dig(interrupt, "id"), str)
    return has_id and dig(interrupt, "reason") == CREWAI_REASON


def _declared_spelling(declared: object, options: list[Json]) -> Spelling | None:
    """The scenario's yes and no, if the flow would get them as they are.

    CrewAI has a model classify whatever is not an option. A step without options gets text,
    in which `false` is truthy.
    """
    if not isinstance(declared, Spelling):
        return None
    words = declared.approve, declared.reject
    if options:
        return declared if all(word in options for word in words) else None
    return declared if all(isinstance(word, str) for word in words) else None


def _detected_spelling(options: list[Json]) -> Spelling | None:
    yeses = [option for option in options if str(option).casefold() in _YES]
    noes = [option for option in options if str(option).casefold() in _NO]
    return Spelling(yeses[0], noes[0]) if len(yeses) == len(noes) == 1 else None


def _how_to_answer(options: list[Json]) -> str:
    takes = f"one of {_listed(options)}" if options else "free text"
    return (
        f"this CrewAI step takes {takes}, and does not say which means yes and no. "
        "Give a rule an `answer`, or declare both words: `dialect: {approve: WORD, reject: WORD}`"
    )


def _listed(options: list[Json]) -> str:
    return ", ".join(f"`{option}`" for option in options)


def signoff_dialects() -> list[Dialect]:
    return [CrewAI()]
