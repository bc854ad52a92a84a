"""Which dialect speaks for a thread."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from signoff.core.call import Call
from signoff.core.pause import Pause, Spelling
from signoff.dialects.dialect import Dialect, EndedRun
from signoff.errors import SignoffError, UnansweredError
from signoff.plugin_calls import wrap_plugin_errors
from signoff.values import Json, Obj

_T = TypeVar("_T")


class Dialects:
    """One conversation's dialects. All are asked, in order, until one recognises the server.

    That one keeps the thread. Only the generic dialect still reads the pauses that it leaves.
    """

    def __init__(self, dialects: Sequence[Dialect], declared: str | Spelling | None) -> None:
        self.declared = declared
        self._all = dialects
        self.recognised: Dialect | None = None
        self.recognise(declared if isinstance(declared, str) else None)
        self.last_to_pause: Dialect | None = None
        """The one that found the latest pauses, and so delivers their answers."""

    def pauses(self, run: EndedRun) -> list[Pause]:
        if self.recognised is None:
            self.recognised = next(self._those_that_recognise(run), None)
        run = self._with_recognised(run)
        self._refuse_a_dangerous_declaration(run)
        run = replace(run, interrupts=self._without_client_calls(run))
        for dialect in self._candidates():
            with wrap_plugin_errors(f"the dialect {dialect.name}"):
                pauses = list(dialect.pauses(run))
            if pauses:
                return self._take(dialect, pauses)
        self._refuse_unread_pause_events(run)
        return []

    def is_synthetic(self, call: Call) -> bool:
        return any(self._answers(lambda dialect: dialect.is_synthetic(call)))

    def is_placeholder(self, result: Json) -> bool:
        return any(self._answers(lambda dialect: dialect.is_placeholder(result)))

    def reads(self, event: Obj) -> bool:
        return any(self._answers(lambda dialect: dialect.reads(event)))

    def reads_raw_event(self, event: Obj) -> bool:
        return any(self._answers(lambda dialect: dialect.reads_raw_event(event)))

    def is_client_call(self, interrupt: Obj) -> bool:
        return any(self._answers(lambda dialect: dialect.is_client_call(interrupt)))

    def allows_outside_a_run(self, event: Obj, ended: Obj | None) -> bool:
        return any(self._answers(lambda dialect: dialect.allows_outside_a_run(event, ended)))

    def explain(self, error: SignoffError) -> str | None:
        if self.recognised is None:
            return None  # a bare HTTP 500 could be any server's
        return next(self._answers(lambda dialect: dialect.explain(error)), None)

    def recognise(self, name: str | None) -> None:
        """Give the thread to this dialect, unless another has it."""
        if self.recognised is None:
            self.recognised = next((each for each in self._all if each.name == name), None)

    def hints(self, run: EndedRun) -> list[str]:
        run = self._with_recognised(run)
        return list(dict.fromkeys(self._answers(lambda dialect: dialect.hint(run) or "")))

    def _with_recognised(self, run: EndedRun) -> EndedRun:
        return replace(run, recognised=self.recognised.name if self.recognised else None)

    def _those_that_recognise(self, run: EndedRun) -> Iterator[Dialect]:
        return filter(None, self._answers(lambda d: d if d.recognises_run(run) else None))

    def _candidates(self) -> Sequence[Dialect]:
        """The dialects that are still asked, in order."""
        if self.recognised is None:
            return self._all
        generic = (each for each in self._all if each.is_generic and each is not self.recognised)
        return [self.recognised, *generic]

    def _without_client_calls(self, run: EndedRun) -> list[Obj]:
        """The run's interrupts, less those that only wait for a UI action's result."""
        waiting = {call.id for call in run.client_calls}
        return [
            each
            for each in run.interrupts
            if not (each.get("toolCallId") in waiting and self.is_client_call(each))
        ]

    def _take(self, dialect: Dialect, pauses: list[Pause]) -> list[Pause]:
        self.last_to_pause = dialect
        if not dialect.is_generic:
            self.recognised = dialect
        elif self.recognised:  # what this server gets wrong, it gets wrong on any pause
            cannot = self.recognised.cannot
            return [replace(pause, cannot={**cannot, **pause.cannot}) for pause in pauses]
        return pauses

    def _refuse_a_dangerous_declaration(self, run: EndedRun) -> None:
        """A wrong `dialect` must not turn a no into a yes."""
        if not isinstance(self.declared, str) or not (run.interrupts or run.hanging):
            return
        exclusive = Dialects([each for each in self._all if each.is_exclusive], None)
        names = [dialect.name for dialect in exclusive._those_that_recognise(run)]
        if names and self.declared not in names:
            raise UnansweredError(
                f"this is a `{names[0]}` server, where the answers of `dialect: {self.declared}` "
                "can run a refused call. Leave `dialect` out, so that the server is detected"
            )

    def _refuse_unread_pause_events(self, run: EndedRun) -> None:
        """A wrong `dialect` must not turn a pause into a finished run."""
        if not isinstance(self.declared, str):
            return
        undeclared = Dialects(self._all, None)
        for event in run.events:
            if event["type"] == "CUSTOM" and not self.reads(event) and undeclared.reads(event):
                raise UnansweredError(
                    f"the event {event['name']} looks like a pause, but `dialect: {self.declared}` "
                    "does not read it. Leave `dialect` out, so that the server is detected"
                )

    def _answers(self, question: Callable[[Dialect], _T]) -> Iterator[_T]:
        """Put a question to each candidate, and yield the answers that are not empty."""
        for dialect in self._candidates():
            try:
                answer = question(dialect)
            except BaseException:  # not a `with` around each: this runs for every call
                with wrap_plugin_errors(f"the dialect {dialect.name}"):
                    raise
            if answer:
                yield answer
