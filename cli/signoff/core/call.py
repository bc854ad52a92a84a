"""A tool call as the agent proposed it."""

import json
from dataclasses import dataclass
from functools import cached_property

from signoff.values import Json, Obj, as_text, dump, parse, same, shorten


@dataclass(frozen=True)
class Call:
    """A call's id, tool and arguments. It never changes: other arguments make another Call."""

    id: str
    name: str
    arguments: str
    """The arguments as they were streamed."""

    @classmethod
    def of(cls, call_id: str, name: str, args: Json) -> "Call":
        return cls(call_id, name, dump(args).decode())

    @property
    def args(self) -> Obj | None:
        """The parsed arguments, or None if they are `unreadable`. Each read gives a new copy."""
        return None if self.unreadable else parse(self.arguments.strip() or "{}")

    @cached_property
    def unreadable(self) -> str | None:
        """What is wrong with the arguments, if anything."""
        text = self.arguments.strip() or "{}"
        try:
            if not isinstance(parse(text), dict):
                return "its arguments are not a JSON object"
            json.loads(text, object_pairs_hook=_refuse_repeats)
        except _RepeatedKey as repeated:
            # Parsers disagree on which one counts, so what is shown might not be what runs.
            return f"its arguments repeat the key {repeated}"
        except ValueError as error:
            return f"its arguments are not JSON ({error})"
        return None

    @property
    def summary(self) -> str:
        """The call as one line of a message."""
        return shorten(f"{self.name} {self.arguments if self.unreadable else as_text(self.args)}")

    def means_the_same(self, other: "Call") -> bool:
        """Whether it has the same tool and arguments, however they are formatted."""
        if self.name != other.name:
            return False
        return self.arguments == other.arguments or (
            not self.unreadable and same(self.args, other.args)
        )


class _RepeatedKey(Exception):
    """A JSON object has one key twice."""


def _refuse_repeats(pairs: list[tuple[str, Json]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise _RepeatedKey(f'"{key}"')
        seen.add(key)
