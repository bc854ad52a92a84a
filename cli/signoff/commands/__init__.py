"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import gc
import sys
from typing import Annotated

import typer

from signoff.commands import audit, chat, check, demo, pending, plugins, resume, run, serve
from signoff.commands.help import GroupedCommand
from signoff.errors import InternalError, InterruptionError, SignoffError
from signoff.sanitize import for_log

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    run.run,
    chat.chat,
    pending.pending,
    resume.resume,
    audit.audit,
    serve.serve,
    check.check,
    check.schema,
):
    app.command(cls=GroupedCommand)(command)
app.add_typer(plugins.app, name="plugins")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"signoff {version('signoff')}")
        raise typer.Exit


@app.callback()
def _signoff(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Drive any AG-UI agent through its approvals. Start with `signoff demo`."""


def main() -> None:
    """Run the command line. This is the one place where an error becomes an exit code."""
    # Nearly all that start-up creates stays to the end, and a run makes few cycles.
    gc.set_threshold(30_000, 50, 100)
    encoding = "utf-8" if sys.platform == "win32" else None  # where a pipe has an old code page
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="signoff")
    except SignoffError as error:
        print(for_log(str(error)), file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(InterruptionError.exit_code)
    except Exception as error:
        print(for_log(str(InternalError(error))), file=sys.stderr)
        sys.exit(InternalError.exit_code)
    finally:
        gc.freeze()  # spares Python a last collection of what is about to go anyway
