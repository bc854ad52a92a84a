"""Running the person's own editor or pager on a file."""

import asyncio
import shlex
import sys
from contextlib import suppress
from pathlib import Path


async def run_on_file(program: str, path: Path) -> int:
    """Run a shell command such as `code --wait` on the file, and return its exit status."""
    process = await asyncio.create_subprocess_shell(command_to_open(program, path))
    try:
        return await process.wait()
    except asyncio.CancelledError:  # or it would keep the terminal after we have gone
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
        raise


def command_to_open(program: str, path: Path) -> str:
    if sys.platform == "win32":  # cmd.exe has neither single quotes nor `exec`
        is_a_bare_path = Path(program).is_file()  # it may have spaces, as in `Program Files`
        return f'"{program}" "{path}"' if is_a_bare_path else f'{program} "{path}"'
    command = f"{program} {shlex.quote(str(path))}"
    is_compound = any(operator in program for operator in ";&|(")
    # `exec`, so that a signal reaches the program and not only its shell.
    return command if is_compound else f"exec env {command}"
