"""The steps of a conversation, as a parked file needs to hear of them."""

from collections.abc import Sequence

from signoff.attachments import Attachment
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate
from signoff.values import Json


class Journal:
    """A listener that is told of each step first. If a method raises, that step is not taken."""

    def saying(self, text: str, attachments: Sequence[Attachment]) -> None:
        """The user's message is about to be sent."""

    def earlier_result(self, call_id: str) -> tuple[Json, bool] | None:
        """A UI action's result from another process, and whether it had failed."""
        return None

    def acting(self, record: CallRecord) -> None:
        """A UI action is about to run, or has run. The record has the result that would stand."""

    def answering(self, batch: Sequence[Gate]) -> None:
        """The answers are about to be sent."""

    def resending(self) -> None:
        """The request that failed is about to be sent again."""

    def run_ended(self) -> None:
        """The response is over, well or badly."""
