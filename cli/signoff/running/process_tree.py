"""A command's process and all that it started, wherever they went."""

import os
import signal
import time
from contextlib import suppress

import psutil

_GRACE_SECONDS = 5


class ProcessTree:
    """The processes in the root's session, those with `mark` in their environment, and children.

    The mark finds a daemon, which has left both its session and its parent.
    """

    def __init__(self, root_id: int, mark: str) -> None:
        self._root_id, self._mark = root_id, mark
        self._born = psutil.Process().create_time()
        self._members: set[psutil.Process] = set()

    def running(self) -> list[psutil.Process]:
        """Those that have not ended. One found earlier counts even if its parent has gone."""
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process not in self._members and self._belongs(process):
                    self._members |= {process, *process.children(recursive=True)}
        return list(filter(_is_running, self._members))

    def stop(self) -> None:
        """Ask them all to end, and kill those that have not after a few seconds."""
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            for process in self.running():
                with suppress(psutil.Error):
                    process.terminate()
            while self.running() and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            with suppress(OSError):  # the group at one stroke, so that none of it forks meanwhile
                os.killpg(self._root_id, signal.SIGKILL)
            for process in self.running():
                with suppress(psutil.Error):
                    process.kill()

    def _belongs(self, process: psutil.Process) -> bool:
        if process.create_time() < self._born:  # older than signoff, so it is someone else's
            return False
        return os.getsid(process.pid) == self._root_id or self._mark in process.environ()


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
