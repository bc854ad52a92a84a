"""`signoff pending`: list what waits for an answer in parked conversations."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from signoff.errors import UsageError
from signoff.sanitize import for_log

if TYPE_CHECKING:
    from signoff.values import Obj


def pending(
    paths: Annotated[list[Path], Argument(metavar="PATH", help="Parked files, or folders.")],
    json: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the list as JSON; - for stdout.")
    ] = None,
) -> None:
    """List the pauses that wait in parked conversations."""
    from signoff.parking.pending import parked_files, read_json, waiting_in

    pauses: list[Obj] = []
    lines: list[str] = []
    exit_code = 0
    for file in parked_files(paths):
        try:
            stored = read_json(file)
        except UsageError as error:  # one bad file must not hide what waits in the others
            print(for_log(str(error)), file=sys.stderr)
            exit_code = error.exit_code
            continue
        waiting = waiting_in(file, stored)
        pauses += waiting
        lines += _describe(file, waiting, is_unconfirmed=bool(stored.get("unconfirmed")))

    json_takes_stdout = str(json) == "-"
    listing = "\n".join(lines) or "Nothing waits."
    print(for_log(listing), file=sys.stderr if json_takes_stdout else sys.stdout)
    if json:
        _write_json(json, pauses)
    raise Exit(exit_code)


def _describe(file: Path, waiting: list["Obj"], is_unconfirmed: bool) -> list[str]:
    from signoff.parking.pending import one_line

    if waiting:
        heading = f"{file}, since {waiting[0].get('since')}"
        return [heading, *(f"  {one_line(pause)}" for pause in waiting)]
    if is_unconfirmed:
        return [f"{file}: an answer may have been sent, and its response has not ended well"]
    return []


def _write_json(path: Path, pauses: list["Obj"]) -> None:
    from signoff.files import write_atomically
    from signoff.values import dump

    text = dump({"version": 1, "pending": pauses}, indent=2).decode() + "\n"
    if str(path) == "-":
        sys.stdout.write(text)
        return
    from signoff.scenario.recognition import is_input

    if is_input(path):
        raise UsageError(f"--json {path}: it holds a conversation, a log or a scenario")
    write_atomically(path, text)
