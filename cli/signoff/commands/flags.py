"""The flags that commands share, and how they are read."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from signoff.errors import UsageError

if TYPE_CHECKING:
    from signoff.scenario.format import Settings
    from signoff.scenario.sources import Source

Paths = Annotated[list[Path], Argument(metavar="PATH", help="Scenario files or folders.")]
Url = Annotated[str | None, Option("--url", metavar="URL", help="The agent's endpoint, or `demo`.")]
Agent = Annotated[
    str | None, Option("--agent", metavar="ID", help="Which agent, where the URL serves several.")
]
Headers = Annotated[
    list[str] | None,
    Option("--header", "-H", metavar="'NAME: VALUE'", help="Send a header. Can be repeated."),
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="NAME", help="Load an entry point or a .py file; the first wins."),
]
Policy = Annotated[
    Path | None,
    Option("--policy", metavar="FILE", help="Rules. Nothing approves what they would refuse."),
]
Config = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Defaults, in place of each signoff.yaml.")
]
Auto = Annotated[
    Literal["approve", "reject"] | None,
    Option("--auto", help="Decide approvals that no rule or decider does."),
]
Dialect = Annotated[
    str | None,
    Option("--dialect", metavar="NAME", help="A dialect, or '{approve: true, reject: false}'."),
]
Timeout = Annotated[
    float | None, Option("--timeout", metavar="SECONDS", help="For each run. [default: 300]")
]
Variables = Annotated[
    list[str] | None,
    Option("--var", metavar="NAME=VALUE", help="Set a variable. Can be repeated."),
]
Message = Annotated[
    str | None, Option("--message", "-m", metavar="TEXT", help="Send one message and exit.")
]
LogFile = Annotated[
    str | None, Option("--log", metavar="FILE", help="Append each decision, before it is sent.")
]
Keyword = Annotated[
    str | None,
    Option("-k", metavar="TEXT", help="Only scenarios whose name or file name has this."),
]
Tags = Annotated[
    list[str] | None, Option("--tag", metavar="TAG", help="Only scenarios with one of these tags.")
]
Start = Annotated[
    str | None, Option("--start", metavar="CMD", help="Launch the agent first, and stop it after.")
]
StartTimeout = Annotated[
    float, Option("--start-timeout", metavar="SECONDS", help="How long --start may take.")
]
JsonFile = Annotated[
    Path | None, Option("--json", metavar="FILE", help="Write a JSON report; - for stdout.")
]
JunitFile = Annotated[
    Path | None, Option("--junit", metavar="FILE", help="Write JUnit XML; - for stdout.")
]
HtmlFile = Annotated[Path | None, Option("--html", metavar="FILE", help="Write an HTML page.")]
Reports = Annotated[
    list[str] | None, Option("--report", metavar="NAME=FILE", help="Write a plugin's report.")
]


def settings(
    url: str | None = None,
    headers: list[str] | None = None,
    plugins: list[str] | None = None,
    dialect: str | None = None,
    timeout: float | None = None,
    **others: object,
) -> Source[Settings]:
    from signoff.scenario.document import Document
    from signoff.scenario.sources import inline

    if any(":" not in header for header in headers or ()):
        raise UsageError("-H takes 'Name: value'")
    pairs = (header.split(":", 1) for header in headers or ())
    return inline(
        "flags",
        url=url,
        headers={name.strip(): value.strip() for name, value in pairs} or None,
        plugins=plugins or None,
        dialect=dialect and Document.parse("--dialect", dialect).value,
        timeout=timeout,
        **others,
    )


def shard(text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text}")
    return int(numbers[1]), int(numbers[2])


def min_pass(text: str | None, repeat: int) -> int | None:
    """A count of repeats, from a count, a percentage or a fraction."""
    from fractions import Fraction
    from math import ceil

    if text is None:
        return None
    if number := re.fullmatch(r"(\d{0,9}\.?\d{1,9})(%?)", text):
        amount = Fraction(number[1]) / (100 if number[2] else 1)
        count = int(amount) if text.isdigit() else ceil(amount * repeat)
        if 1 <= count <= repeat:
            return count
    raise UsageError(
        f"--min-pass takes a count from 1 to --repeat, or a share such as 80%, not {text}"
    )


def person_is_there() -> bool:
    at_a_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    return at_a_terminal and not os.environ.get("CI")
