"""A command's process and all that it started, wherever they went."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_GRACE_SECONDS = 5


class ProcessTree:
    """The processes that one command started.

    They are those in the root's session, those with the variable `marker` in their environment,
    and the children of both. The marker finds a daemon, which has left its session and its parent.
    Windows has no such sessions, and gives the names of variables in upper case.
    """

    def __init__(self, root_id: int, marker: str) -> None:
        self._root_id, self._marker = root_id, marker
        self._our_start_time = psutil.Process().create_time()
        self._members: set[psutil.Process] = set()

    def running(self) -> list[psutil.Process]:
        """The processes that have not ended. One found earlier counts even as an orphan."""
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process not in self._members and self._belongs(process):
                    self._members |= {process, *process.children(recursive=True)}
        return list(filter(_is_running, self._members))

    def stop(self) -> None:
        """Ask them all to end, and kill those that have not after a few seconds.

        On Windows, psutil's request to end is itself a kill.
        """
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            for process in self.running():
                with suppress(psutil.Error):
                    process.terminate()
            while self.running() and time.monotonic() < deadline:
                time.sleep(0.02)
        finally:
            if sys.platform != "win32":
                with suppress(OSError):  # the whole group at once, so that none of it forks
                    os.killpg(self._root_id, signal.SIGKILL)
            for process in self.running():
                with suppress(psutil.Error):
                    process.kill()

    def _belongs(self, process: psutil.Process) -> bool:
        if process.create_time() < self._our_start_time:  # so it is someone else's
            return False
        if sys.platform != "win32" and os.getsid(process.pid) == self._root_id:
            return True
        return self._marker in process.environ()


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
