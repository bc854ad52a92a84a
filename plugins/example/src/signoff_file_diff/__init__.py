"""Shows a call to `write_file` as a diff against the file that it would replace."""

import difflib
from pathlib import Path

from pydantic import BaseModel
from rich.text import Text

import signoff

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Settings(BaseModel):
    root: Path = Path()


class WriteArgs(BaseModel):
    path: str
    content: str


class WriteFile(signoff.ToolBlock[WriteArgs, str]):
    tool = "write_file"
    before: str | None = None
    """The file's text when the call was proposed; None if there was no such file."""


def draw_diff(block: WriteFile) -> Text:
    verb = "Create" if block.before is None else "Change"
    text = Text.assemble((f"{verb} ", "bold"), (block.args.path, "bold cyan"))
    # In `block`, tabs are spelled out and secrets are masked, so two different lines can be equal.
    real = block.uncleaned
    old = [] if real.before is None else real.before.split("\n")
    lines = list(difflib.unified_diff(old, real.args.content.split("\n"), lineterm=""))[2:]
    for line in lines or ["(no change)"]:
        text.append(f"\n{signoff.visible(line)}", _STYLES.get(line[0], "dim"))
    return text.append(f"\n→ {block.value}", "dim") if block.value else text


def signoff_settings() -> type[Settings]:
    return Settings


def signoff_handlers(settings: Settings) -> list[signoff.Handler]:
    root = settings.root.resolve()

    # The file is read here, once. A renderer runs again after the call, when the file has changed.
    def write_file(call: signoff.Call, context: signoff.Context) -> WriteFile | None:
        if (block := WriteFile.claim(call, context)) is None:
            return None
        if Path(block.args.path).drive not in ("", root.drive):
            return None  # to resolve //host/share, Windows would connect to that host
        try:
            file = (root / block.args.path).resolve()
            if not file.is_relative_to(root):  # the agent chose this path
                return None
            block.before = file.read_bytes().decode() if file.exists() else None
        except (OSError, ValueError):
            return None
        return block

    return [write_file]


def signoff_renderers() -> list[signoff.Renderer[WriteFile]]:
    return [signoff.Renderer(WriteFile, draw_diff)]
