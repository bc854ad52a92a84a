"""With this folder on PYTHONPATH, signoff's own code sees the standard library of Windows.

Other libraries keep the real one, since they have their own code for each system. The shell and
the file system stay those of this machine.
"""

import builtins
import errno
import fcntl
import os
import signal
import sys
from pathlib import Path
from types import ModuleType

_MISSING_MODULES = {
    "curses",
    "fcntl",
    "grp",
    "pty",
    "pwd",
    "readline",
    "resource",
    "termios",
    "tty",
}
_MISSING_IN_OS = """
    chown fchmod fchown fdatasync fork getegid geteuid getgid getpgid getpgrp getsid getuid killpg
    lockf mkfifo openpty pread pwrite setpgid setsid sync sysconf ttyname uname
    O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK O_SYNC WNOHANG
"""
_MISSING_IN_SIGNAL = "alarm pause pthread_kill pthread_sigmask setitimer siginterrupt sigwait"
_WINDOWS_SIGNALS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM"}


def _view(module, missing=(), **replaced):
    """A module that has all of another's names, but for those that are missing or replaced."""

    class View(ModuleType):
        def __getattr__(self, name):
            if name in missing:
                raise AttributeError(f"Windows has no {module.__name__}.{name}")
            return replaced[name] if name in replaced else getattr(module, name)

        def __setattr__(self, name, value):
            setattr(module, name, value)

    return View(module.__name__)


def _open(path, *args):
    if Path(path).is_dir():
        raise PermissionError(errno.EACCES, "Windows cannot open a folder")
    return os.open(path, *args)


def _fsync(descriptor):
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError(errno.EBADF, "Windows cannot sync a file that is open for reading")
    os.fsync(descriptor)


_POSIX_SIGNALS = signal.Signals.__members__.keys() - _WINDOWS_SIGNALS
_VIEWS = {
    "os": _view(os, _MISSING_IN_OS.split(), open=_open, fsync=_fsync),
    "signal": _view(
        signal,
        {*_POSIX_SIGNALS, *_MISSING_IN_SIGNAL.split()},
        Signals=[signal.Signals[name] for name in _WINDOWS_SIGNALS],
    ),
    "sys": _view(sys, platform="win32"),
}
_real_import = builtins.__import__


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    if (globals or {}).get("__name__", "").startswith("signoff"):
        if name in _MISSING_MODULES:
            raise ModuleNotFoundError(f"Windows has no {name}")
        if name in _VIEWS:
            return _VIEWS[name]
    return _real_import(name, globals, locals, fromlist, level)


builtins.__import__ = _import
