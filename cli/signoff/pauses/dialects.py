"""A conversation's dialects, asked in precedence order and blamed by name."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from signoff.foreign import blaming
from signoff.pauses.call import Call
from signoff.pauses.dialect import Dialect, EndedRun
from signoff.pauses.pause import Pause, Spelling
from signoff.values import Json, Obj

_T = TypeVar("_T")


class Dialects:
    def __init__(self, dialects: Sequence[Dialect], declared: str | Spelling | None) -> None:
        self.declared = declared
        self._ordered = sorted(dialects, key=lambda dialect: dialect.name != declared)

    def named(self) -> list[Dialect]:
        """The one that the scenario declares, if it does."""
        return [dialect for dialect in self._ordered[:1] if dialect.name == self.declared]

    def pauses(self, run: EndedRun) -> list[Pause]:
        """The first dialect to see a pause has the run."""
        return next(self._answers(lambda dialect: list(dialect.pauses(run))), [])

    def is_synthetic(self, call: Call) -> bool:
        return any(self._answers(lambda dialect: dialect.is_synthetic(call)))

    def is_placeholder(self, result: Json) -> bool:
        return any(self._answers(lambda dialect: dialect.is_placeholder(result)))

    def reads(self, event: Obj) -> bool:
        return any(self._answers(lambda dialect: dialect.reads(event)))

    def hints(self, run: EndedRun) -> list[str]:
        return list(dict.fromkeys(self._answers(lambda dialect: dialect.hint(run) or "")))

    def _answers(self, question: Callable[[Dialect], _T]) -> Iterator[_T]:
        for dialect in self._ordered:
            try:
                answer = question(dialect)
            except (Exception, SystemExit):
                with blaming(f"the dialect {dialect.name}"):
                    raise
            if answer:
                yield answer
