"""Choosing the transport for `--record` or `--replay`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from signoff.errors import (
    UsageError,
)
from signoff.files import check_writable
from signoff.recording.index import RecordingIndex
from signoff.recording.recorder import Recorder
from signoff.recording.replayer import Replayer
from signoff.running.session import TransportFactory


def transports_for(
    suite: Sequence[Path], record: Path | None, replay: Path | None
) -> TransportFactory:
    """What makes each scenario's transport: a recorder if `record` is given, else a replayer."""
    if record:
        check_writable(record, folder=True)
        return partial(Recorder, RecordingIndex(record, suite))
    if replay is None or not replay.is_dir():
        raise UsageError(f"{replay}: there is no such folder of recordings")
    return partial(Replayer, RecordingIndex(replay, suite))
