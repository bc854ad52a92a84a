"""The built-in reports, all made from one `Report`."""

from functools import partial
from importlib import import_module

from signoff import Report, Reporter


def _render(module: str, report: Report) -> str:
    """Render with a module imported on use, which keeps XML and HTML off other runs' start-up."""
    return str(import_module(f"{__name__}.{module}").render(report))


def signoff_reporters() -> list[Reporter]:
    return [
        Reporter("json", partial(_render, "json_report")),
        Reporter("junit", partial(_render, "junit")),
        Reporter("html", partial(_render, "html")),
        Reporter("github", partial(_render, "github"), automatic=True),
    ]
