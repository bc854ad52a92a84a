"""Who runs signoff."""

import getpass


def user_name() -> str:
    """The login name, for the decision log and for locks."""
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        return "unknown"
