"""How many conversations the system's limit on open files has room for."""

import sys
from contextlib import suppress

_FILES_PER_JOB = 4  # connections to the agent and to `effects`, and a command's output
_SPARE_FILES = 32


def most_jobs(wanted: int) -> int:
    """Raise this process's limit as far as needed and allowed. Gives how many jobs fit under it."""
    if sys.platform == "win32":  # which has no such limit on sockets
        return wanted
    try:
        import resource
    except ImportError:
        return wanted
    needed = wanted * _FILES_PER_JOB + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    with suppress(OSError, ValueError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, (soft - _SPARE_FILES) // _FILES_PER_JOB)
