"""JSON Patch on state and activities: in place, all or nothing, and bounded."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from signoff.protocol.violation import Violation, Warn
from signoff.values import ABSENT, Json, Obj, brief, dump, parse, same, shorten

MAX_COPIED_BYTES = 32 << 20
_BYTES_PER_VALUE = 64


class Patcher:
    """Applies one run's patches."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._copied = 0

    def apply(self, document: Json, operations: list[Obj], what: str) -> Json:
        """The patched document, or ABSENT if the patch does not apply."""
        # Imported here to keep them off the start-up of runs that patch nothing.
        import jsonpatch
        import jsonpointer

        transaction = _Transaction(document)
        try:
            for operation in operations:
                if operation["op"] == "copy":
                    self._charge(transaction.read(operation["from"]))
                transaction.apply(operation)
            return transaction.commit()
        except (
            jsonpatch.JsonPatchException,
            jsonpointer.JsonPointerException,
            TypeError,
            ValueError,
        ) as error:
            self._warn("STA-2", f"kept {what} as it was: a patch failed ({shorten(str(error))})")
            return ABSENT
        finally:
            transaction.roll_back()

    def _charge(self, copied: Json) -> None:
        """Each `copy` can double a document, so a few bytes could ask for all of memory."""
        text = dump(copied)
        self._copied += len(text) + _BYTES_PER_VALUE * sum(map(text.count, (b",", b"[", b"{")))
        if self._copied > MAX_COPIED_BYTES:
            limit = MAX_COPIED_BYTES >> 20
            raise Violation("limit", f"one run's patches may copy at most {limit} MiB")


class _Transaction:
    """Changes to a document, made in place, that can be taken back at the same small cost.

    jsonpatch's `atomic` covers a whole patch only, and each `copy` must be charged before it runs.
    """

    def __init__(self, document: Json) -> None:
        self._document = document
        self._undo: list[Callable[[], None]] = []

    def read(self, path: str) -> Json:
        return _pointer_class()(path).resolve(self._document)

    def apply(self, operation: Obj) -> None:
        path = operation["path"]
        if operation["op"] == "test":  # jsonpatch's message would spell out all that it found
            if not same(self.read(path), operation["value"]):
                raise ValueError(f"{brief(path)} is not {brief(operation['value'])}")
        elif operation["op"] == "move" and not f"{path}/".startswith(f"{operation['from']}/"):
            self._move(operation["from"], path)
        else:  # a move onto or into itself changes nothing
            self._change(operation)

    def commit(self) -> Json:
        self._undo.clear()
        return self._document

    def roll_back(self) -> None:
        while self._undo:
            self._undo.pop()()

    def _move(self, source: str, target: str) -> None:
        """In two steps, since the removal can shift the target. `add` would copy the value."""
        value = self.read(source)
        self._change({"op": "remove", "path": source})
        parent, key = self._change({"op": "add", "path": target, "value": None})
        if key is None:
            self._document = value
        else:
            parent[key] = value

    def _change(self, operation: Obj) -> tuple[Json, str | int | None]:
        """Apply an operation that changes one place. Gives that place's container and key."""
        import jsonpatch

        pointer_class = _pointer_class()
        parent, key = pointer_class(operation["path"]).to_last(self._document)
        if key is not None and isinstance(parent, dict):
            self._undo.append(partial(_restore_member, parent, key, parent.get(key, ABSENT)))
        elif key is not None and isinstance(parent, list):
            key = len(parent) if key == "-" else key
            self._undo.append(
                partial(_restore_item, parent, key, parent[key : key + 1], len(parent))
            )
        self._document = jsonpatch.apply_patch(
            self._document, [operation], in_place=True, pointer_cls=pointer_class
        )
        return parent, key


def _restore_member(mapping: Obj, key: str, old: Json) -> None:
    if old is ABSENT:
        mapping.pop(key, None)
    else:
        mapping[key] = old


def _restore_item(items: list[Json], index: int, old: list[Json], old_length: int) -> None:
    """Undo an insertion, a removal or a replacement. `old` has the item that was there, if any."""
    gained = len(items) - old_length
    items[index : index + len(old) + gained] = old


@cache
def _pointer_class() -> Any:
    """Made on first use, as jsonpointer is imported only then."""
    from jsonpointer import JsonPointer, JsonPointerException

    class Pointer(JsonPointer):
        """A JSON Pointer whose errors do not spell out the mapping that lacks a member."""

        def walk(self, document: Json, part: str | int) -> Json:
            if isinstance(document, dict) and part not in document:
                raise JsonPointerException(f"member '{part}' not found")
            return super().walk(document, part)

    return Pointer


class StateLog:
    """A state and the patches since, from which the state at any point can be rebuilt.

    Copying the state after each patch would make a long run slow, and few points are ever read.
    """

    def __init__(self, state: bytes) -> None:
        self.patches: list[bytes] = []
        """As JSON, like the state, so that nothing can change them. Only those that applied."""
        self._start = self._last_read = 0, state

    def bookmark(self) -> Callable[[], Json]:
        """A function that gives a copy of the state as it is now, whenever it is called."""
        return partial(self._after, len(self.patches))

    def _after(self, count: int) -> Json:
        last_read = self._last_read  # reading the points in order applies each patch only once
        done, text = last_read if last_read[0] <= count else self._start
        state, patcher = parse(text), Patcher(lambda rule, message: None)
        for patch in self.patches[done:count]:
            state = patcher.apply(state, parse(patch), "the state")
        self._last_read = count, dump(state)
        return state
