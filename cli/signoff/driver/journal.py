"""What keeps a lasting trace of a conversation: the decision log, and a parked file."""

from collections.abc import Sequence

from signoff.attachments import Attachment
from signoff.core.calls import CallRecord
from signoff.core.gates import Gate


class Journal:
    """Hears of each step before it takes effect. If a method raises, that step is not taken."""

    def saying(self, text: str, attachments: Sequence[Attachment]) -> None:
        """The user's message is about to be sent."""

    def decided(self, batch: Sequence[Gate]) -> None:
        """A batch has all of its decisions, and its UI actions are about to run."""

    def earlier_result(self, call_id: str) -> tuple[str, bool] | None:
        """A UI action's result from another process, and whether it had failed."""
        return None

    def acting(self, record: CallRecord) -> None:
        """A UI action is about to run, or has run. The record has the result that would stand."""

    def answering(self, batch: Sequence[Gate]) -> None:
        """The answers are about to be sent."""

    def resending(self, batch: Sequence[Gate]) -> None:
        """The request that failed, with these answers if any, is about to be sent again."""

    def run_ended(self) -> None:
        """The response is over, well or badly."""
