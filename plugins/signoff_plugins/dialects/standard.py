"""AG-UI's own way: an interrupt outcome, answered by `resume` as its `responseSchema` says."""

from collections.abc import Iterable
from dataclasses import replace

from signoff import Dialect, EndedRun, Json, Obj, Pause, Spelling, UnansweredError, dig
from signoff_plugins.dialects.common import fits

# Only keys whose `true` can mean nothing but yes. A boolean named `rejected` is not guessed at.
_YES_KEYS = ("approved", "accepted", "confirmed", "approve", "accept", "confirm")
_STANDARD_REASONS = ("tool_call", "input_required", "confirmation")
_APPROVED = Spelling({"approved": True}, {"approved": False})


class Interrupts(Dialect):
    """The base of the dialects whose pauses are AG-UI interrupts."""

    def recognises(self, interrupt: Obj) -> bool:
        """Whether only this dialect's server could have sent the interrupt."""
        return False

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        if run.recognised == self.name or any(map(self.recognises, run.interrupts)):
            return [self.pause(interrupt, run) for interrupt in run.interrupts]
        return ()

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        call, schema = run.call_of(interrupt), interrupt.get("responseSchema")
        wants_input = interrupt["reason"] == "input_required"
        detected = None
        if call and schema:
            detected = spelling_in(schema)
        elif call and run.declared == self.name:
            detected = _APPROVED
        spelling = None
        if not wants_input:
            spelling = _choose_spelling(detected, run.declared, schema, names_a_call=bool(call))
        return Pause(
            interrupt["id"],
            self,
            call,
            interrupt.get("message"),
            spelling=spelling,
            takes_answer=wants_input or detected is None,
            could_gate=not wants_input,
            schema=schema,
            expires_at=interrupt.get("expiresAt"),
        )


class Standard(Interrupts):
    """The dialect of any server that no other dialect has recognised."""

    name = "standard"
    is_generic = True
    reason_key = "reason"

    def pauses(self, run: EndedRun) -> Iterable[Pause]:
        if run.client_calls and run.hanging and not run.interrupts:
            call = run.hanging[0]
            raise UnansweredError(
                f"the call to {call.name} ({call.id}) was left hanging beside a client tool. Some "
                "servers run such a call once they have that tool's result, so none was sent\n"
                "  If it is a client tool too, declare it in `client_tools` or through a plugin.\n"
                "  Otherwise, declare how the server pauses: `dialect: dotnet` or `dialect: agno`."
            )
        return [self.pause(interrupt, run) for interrupt in run.interrupts]

    def pause(self, interrupt: Obj, run: EndedRun) -> Pause:
        pause = super().pause(interrupt, run)
        if interrupt["reason"] in _STANDARD_REASONS or run.declared == self.name:
            return pause
        cause = (
            f"no dialect knows the `{interrupt['reason']}` kind of pause, and some servers read a "
            "cancel as yes. Reject or answer it instead; or, if this server abandons a cancelled "
            "pause, declare `dialect: standard`"
        )
        return replace(pause, cannot={"cancel": cause})


def _choose_spelling(
    detected: Spelling | None, declared: object, schema: Obj | None, names_a_call: bool
) -> Spelling | None:
    """The scenario's spelling, unless it is plainly meant for another of this server's pauses."""
    if not isinstance(declared, Spelling):
        return detected
    if names_a_call and detected is None:
        return declared
    payloads = (declared.approve, declared.reject)
    if detected and payloads == (detected.approve, detected.reject):
        return detected  # which also knows of reasons and edits
    return declared if fits(declared, schema) else detected


def spelling_in(schema: Obj) -> Spelling | None:
    """Yes and no, if the schema leaves no doubt about them."""
    if _allows(schema, True) and _allows(schema, False):
        return Spelling(True, False)
    for key in _YES_KEYS:
        yes, no = _properties_for(schema, key, True), _properties_for(schema, key, False)
        if yes and no:
            reason_key = "reason" if "reason" in no else None
            edit_key = "editedArgs" if "editedArgs" in yes else None
            return Spelling({key: True}, {key: False}, reason_key, edit_key)
    return None


def _properties_for(schema: Json, key: str, verdict: bool) -> Obj | None:
    """The properties of the schema, or of one of its options, that takes just `{key: verdict}`."""
    if (dig(schema, "required") or [key]) != [key]:
        return None
    if _allows(dig(schema, "properties", key), verdict):
        return dict(schema["properties"])
    for option in _options(schema):
        if properties := _properties_for(option, key, verdict):
            return properties
    return None


def _allows(schema: Json, verdict: bool) -> bool:
    if not isinstance(schema, dict):
        return False
    constants = [schema["const"]] if "const" in schema else schema.get("enum")
    if isinstance(constants, list):
        return any(each is verdict for each in constants)
    kind = schema.get("type")
    is_boolean = "boolean" in (kind if isinstance(kind, list) else [kind])
    return is_boolean or any(_allows(option, verdict) for option in _options(schema))


def _options(schema: Json) -> list[Json]:
    options = dig(schema, "oneOf") or dig(schema, "anyOf")
    return options if isinstance(options, list) else []


def signoff_dialects() -> list[Dialect]:
    return [Standard()]
