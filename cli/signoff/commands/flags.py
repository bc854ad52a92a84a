"""The flags that several commands share, and the settings that they stand for."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from signoff.commands.help import Heading
from signoff.errors import UsageError

if TYPE_CHECKING:
    from signoff.scenario.format import Settings
    from signoff.scenario.sources import Source


def option(heading: Heading, *names: str, **details: Any) -> Any:
    """A Typer option that `--help` lists under the heading."""
    return Option(*names, rich_help_panel=heading, **details)


Paths = Annotated[list[Path], Argument(metavar="PATH", help="Scenario files or folders.")]

Url = Annotated[
    str | None,
    option(Heading.AGENT, "--url", metavar="URL", help="The agent's endpoint, or `demo`."),
]
Agent = Annotated[
    str | None,
    option(
        Heading.AGENT, "--agent", metavar="ID", help="Which agent, where the URL serves several."
    ),
]
Headers = Annotated[
    list[str] | None,
    option(
        Heading.AGENT,
        "--header",
        "-H",
        metavar="'NAME: VALUE'",
        help="Send a header. Can be repeated.",
    ),
]
Dialect = Annotated[
    str | None,
    option(
        Heading.AGENT,
        "--dialect",
        metavar="NAME",
        help="How the server takes answers: a dialect's name, or '{approve: true, reject: false}'.",
    ),
]
Timeout = Annotated[
    float | None,
    option(
        Heading.AGENT,
        "--timeout",
        metavar="SECONDS",
        help="Time limit for each response. Default: 300.",
    ),
]
Start = Annotated[
    str | None,
    option(
        Heading.AGENT,
        "--start",
        metavar="COMMAND",
        help="Launch the agent first, and stop it afterwards.",
    ),
]
StartTimeout = Annotated[
    float,
    option(Heading.AGENT, "--start-timeout", metavar="SECONDS", help="How long --start may take."),
]

Policy = Annotated[
    Path | None,
    option(
        Heading.APPROVALS,
        "--policy",
        metavar="FILE",
        help="A file of rules. Its refusals overrule every approval.",
    ),
]
Auto = Annotated[
    Literal["approve", "reject"] | None,
    option(
        Heading.APPROVALS,
        "--auto",
        metavar="approve|reject",
        help="The answer when no rule or decider gives one.",
    ),
]

Keyword = Annotated[
    str | None,
    option(
        Heading.SELECTION,
        "-k",
        metavar="TEXT",
        help="Only those with TEXT in their name or file name.",
    ),
]
Tags = Annotated[
    list[str] | None,
    option(
        Heading.SELECTION,
        "--tag",
        metavar="TAG",
        help="Only those with this tag. Repeat it to allow others.",
    ),
]

Jobs = Annotated[
    int,
    option(Heading.RUNNING, "--jobs", "-j", min=1, metavar="N", help="How many to run at once."),
]

Message = Annotated[
    str | None,
    option(
        Heading.CONVERSATION, "--message", "-m", metavar="TEXT", help="Send one message and exit."
    ),
]

LogFile = Annotated[
    str | None,
    option(
        Heading.OUTPUT,
        "--log",
        metavar="FILE",
        help="Append each decision to FILE before it is sent.",
    ),
]
JsonFile = Annotated[
    Path | None,
    option(Heading.OUTPUT, "--json", metavar="FILE", help="Write a JSON report; - for stdout."),
]
JunitFile = Annotated[
    Path | None,
    option(Heading.OUTPUT, "--junit", metavar="FILE", help="Write JUnit XML; - for stdout."),
]
HtmlFile = Annotated[
    Path | None,
    option(Heading.OUTPUT, "--html", metavar="FILE", help="Write an HTML page; - for stdout."),
]
Reports = Annotated[
    list[str] | None,
    option(
        Heading.OUTPUT,
        "--report",
        metavar="NAME=FILE",
        help="Write a plugin's report. Can be repeated.",
    ),
]

Config = Annotated[
    Path | None,
    option(
        Heading.SETTINGS,
        "--config",
        metavar="FILE",
        help="Read defaults from FILE, not from signoff.yaml.",
    ),
]
Plugins = Annotated[
    list[str] | None,
    option(
        Heading.SETTINGS,
        "--plugin",
        metavar="NAME",
        help="Load a plugin: an installed name or a .py file. "
        "Can be repeated; the first takes precedence.",
    ),
]
Variables = Annotated[
    list[str] | None,
    option(
        Heading.SETTINGS,
        "--var",
        metavar="NAME=VALUE",
        help="Set a scenario variable. Can be repeated.",
    ),
]


def settings(
    url: str | None = None,
    headers: list[str] | None = None,
    plugins: list[str] | None = None,
    dialect: str | None = None,
    timeout: float | None = None,
    **others: object,
) -> Source[Settings]:
    """The flags as a source of settings, which takes precedence over any file."""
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


def person_is_there() -> bool:
    """Whether someone can be asked: input and output are a terminal, and this is not CI."""
    at_a_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    return at_a_terminal and not os.environ.get("CI")
