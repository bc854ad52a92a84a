"""The layout of `--help`: options under plain headings, and no Python types.

Typer groups options only when rich draws the help, in boxes and with a much slower start.
"""

from enum import StrEnum
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption


class Heading(StrEnum):
    """The headings, in the order shown. An option names its own as `rich_help_panel`."""

    ANSWERS = "Answers"
    CONVERSATION = "Conversation"
    AGENT = "Agent"
    APPROVALS = "Approvals"
    SELECTION = "Choosing scenarios"
    RUNNING = "Running"
    RECORDINGS = "Recordings"
    OUTPUT = "Output"
    SETTINGS = "Settings"


class GroupedCommand(TyperCommand):
    """A command whose help lists its arguments, and then its options by heading."""

    # Typer does not export the types of its context and its formatter.
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if isinstance(each, TyperArgument)]
        return ["[OPTIONS]", *map(_argument_name, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = self._sections(ctx)
        # Padded alike, so that the descriptions line up from one section to the next.
        width = max(len(name) for rows in sections.values() for name, _ in rows)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in rows])

    def _sections(self, ctx: Any) -> dict[str, list[tuple[str, str]]]:
        """The name and description of each argument and option, under its heading."""
        parameters = self.get_params(ctx)
        options = [each for each in parameters if isinstance(each, TyperOption) and not each.hidden]
        has_headings = any(option.rich_help_panel for option in options)
        other = "Other options" if has_headings else "Options"

        sections: dict[str, list[tuple[str, str]]] = {
            heading: [] for heading in ("Arguments", *Heading, other)
        }
        for each in parameters:
            if isinstance(each, TyperArgument):
                sections["Arguments"].append((_argument_name(each), each.help or ""))
        for option in options:
            row = _option_name(option), _description(option)
            sections[option.rich_help_panel or other].append(row)
        return {heading: rows for heading, rows in sections.items() if rows}


def _argument_name(argument: TyperArgument) -> str:
    name = f"{argument.metavar}" if argument.nargs == 1 else f"{argument.metavar}..."
    return name if argument.required else f"[{name}]"


def _option_name(option: TyperOption) -> str:
    names = ", ".join(sorted(option.opts, key=len))
    return names if option.is_flag else f"{names} {option.metavar}"


def _description(option: TyperOption) -> str:
    if option.is_flag or option.default is None:
        return option.help or ""
    return f"{option.help} Default: {option.default}."
