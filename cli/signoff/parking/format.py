"""The format of a parked conversation, version 1: what was said, decided and received."""

from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from signoff.core.decision import Decision, Verdict
from signoff.errors import UsageError
from signoff.parking.packing import unpack
from signoff.parking.pending import FORMAT, VERSION
from signoff.schemas import explain
from signoff.users import user_name
from signoff.values import ABSENT, Json, Obj


class StoredDecision(BaseModel):
    """A decision, with the user who made it."""

    status: Verdict
    by: str
    user: str
    reason: str | None = None
    edited_args: dict[str, Any] | None = None
    answer: list[Any] = []
    """One item, or none, since null is an answer too."""

    @classmethod
    def of(cls, decision: Decision) -> "StoredDecision":
        return cls(
            status=decision.status,
            by=decision.by,
            user=user_name(),
            reason=decision.reason,
            edited_args=decision.edited_args,
            answer=[] if decision.answer is ABSENT else [decision.answer],
        )

    def as_decision(self) -> Decision:
        answer = self.answer[0] if self.answer else ABSENT
        return Decision(self.status, self.reason, self.edited_args, answer, by=self.by)


class Step(BaseModel):
    """One request and its response. It is stored before the request leaves."""

    kind: Literal["say", "answer", "resend"]
    at: AwareDatetime
    text: str = ""
    attachments: list[tuple[str, str]] = []
    """Each file's name, and its content in Base64."""
    decisions: dict[str, StoredDecision] = {}
    """By the id of their pause."""
    ids_made: int = 0
    """How many ids the thread had made by then."""
    events: list[Any] = []
    """As in a recording. The file has them in the shorter form of `packing`."""
    failure: str | None = None
    """Why the response was not read to its end."""


class StoredPolicy(BaseModel):
    """A `--policy` file that was in force."""

    file: str
    text: str


class Parked(BaseModel):
    """The content of a parked file."""

    format: str = FORMAT
    version: int = VERSION
    pending: list[dict[str, Any]] = []
    """What `signoff pending` shows."""
    unconfirmed: bool = False
    """Whether an answer may have left, and its response did not end well."""
    id: str
    """The thread's id, unless the settings give one."""
    url: str
    """With its credentials masked."""
    settings: dict[str, Any]
    needs: list[str] = []
    """The settings, and `headers.NAME`, that were left out because they hold a credential.

    Also `config`, if that file has refusals.
    """
    config: str | None = None
    policies: list[StoredPolicy] = []
    dialect: str | None = None
    """The one that a gateway showed the agent to speak."""
    held: dict[str, StoredDecision] = {}
    """Decisions that wait for the rest of their batch."""
    action_results: dict[str, tuple[str | list[Obj], bool]] = {}
    """For each call to a UI action that was started: its result, and whether it failed."""
    steps: list[Step] = []

    @classmethod
    def of(cls, stored: Json, path: Path) -> "Parked":
        try:
            parked = cls.model_validate(stored)
            snapshot: list[Json] = []
            for step in parked.steps:
                step.events, snapshot = unpack(step.events, snapshot)
        except ValidationError as error:
            raise UsageError(f"{path}: this parked file is damaged: {explain(error)}") from None
        except ValueError as error:
            raise UsageError(f"{path}: this parked file is damaged: {error}") from None
        return parked

    def without_steps(self) -> Obj:
        return self.model_dump(mode="json", exclude={"steps"})
