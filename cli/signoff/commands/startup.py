"""Savings on start-up that only a process of our own can make, so the library does not."""

import gc
import os
import sys


def before_parsing() -> None:
    # Nearly all that start-up creates stays to the end, and a run makes few cycles.
    gc.set_threshold(100_000)
    # httpx imports its own command line, and click, rich and pygments with it, unless that fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def import_wire_types() -> None:
    """Import ag_ui's hundred models so that each builds its validator only when it is used."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    try:
        import ag_ui.core  # noqa: F401
    finally:
        del BaseModel.model_config["defer_build"]


def import_aiohttp_without_certificates() -> None:
    """Its import loads every trusted certificate, twice, into contexts that signoff never uses.

    They then trust nothing, so this is only for a process in which no other code uses aiohttp.
    """
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        del os.environ["SSL_CERT_FILE"]
        os.environ.update({} if before is None else {"SSL_CERT_FILE": before})
