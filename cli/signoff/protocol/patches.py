"""JSON Patch on state and activities: in place, all or nothing, and bounded."""

from collections.abc import Callable
from functools import partial

from signoff.protocol.violation import Violation, Warn
from signoff.values import ABSENT, Json, Obj, copy_of, dump, parse, shorten

MAX_COPIED_BYTES = 32 << 20
_BYTES_PER_VALUE = 64


class Patcher:
    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._copied = 0

    def apply(self, document: Json, operations: list[Obj], what: str) -> Json:
        """The patched document, or ABSENT if the patch does not apply."""
        # Imported here to keep them off the start-up of runs that patch nothing.
        import jsonpatch
        import jsonpointer

        try:
            copies = [operation for operation in operations if operation["op"] == "copy"]
            if not copies or operations == copies[:1]:
                for copy in copies:
                    self._charge(jsonpointer.resolve_pointer(document, copy["from"]))
                return jsonpatch.apply_patch(document, operations, in_place=True, atomic=True)
            # What a later operation copies is known only once the earlier ones have applied.
            draft = copy_of(document)
            for operation in operations:
                if operation["op"] == "copy":
                    self._charge(jsonpointer.resolve_pointer(draft, operation["from"]))
                draft = jsonpatch.apply_patch(draft, [operation], in_place=True)
        except (
            jsonpatch.JsonPatchException,
            jsonpointer.JsonPointerException,
            TypeError,
            ValueError,
        ) as error:
            self._warn("STA-2", f"kept {what} as it was: a patch failed ({shorten(str(error))})")
            return ABSENT
        return draft

    def _charge(self, copied: Json) -> None:
        """Each `copy` can double a document, so a few bytes could ask for all of memory."""
        text = dump(copied)
        self._copied += len(text) + _BYTES_PER_VALUE * sum(map(text.count, (b",", b"[", b"{")))
        if self._copied > MAX_COPIED_BYTES:
            limit = MAX_COPIED_BYTES >> 20
            raise Violation("limit", f"one run's patches may copy at most {limit} MiB")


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
