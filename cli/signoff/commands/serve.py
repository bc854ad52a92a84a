"""`signoff serve`: a local AG-UI endpoint, from recordings or the built-in agent."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from signoff.errors import UsageError

if TYPE_CHECKING:
    from starlette.applications import Starlette


def serve(
    paths: Annotated[
        list[Path], Argument(metavar="PATH", help="Recordings, folders of them, or `demo`.")
    ],
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port; 0 picks a free one.")
    ] = 8000,
    paced: Annotated[bool, Option("--paced", help="Stream as slowly as the original.")] = False,
) -> None:
    """Serve recordings or the built-in agent on 127.0.0.1."""
    import time

    from signoff.agents.demo import demo_app
    from signoff.agents.server import serving
    from signoff.values import plural

    if paths == [Path("demo")]:
        app, description = demo_app(paced), "the built-in agent"
    else:
        files = _find_recordings(paths)
        app, description = _replay_app(files, paced), plural(len(files), "recording")
    with serving(app, port) as url:
        print(f"Serving {description} at {url} until Ctrl-C.", flush=True)
        while True:  # on Windows, Ctrl-C ends a sleep but not a wait
            time.sleep(3600)


def _find_recordings(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        files += sorted(path.rglob("*.json")) if path.is_dir() else [path]
    if not files:
        raise UsageError(f"no recording (.json) was found in {', '.join(map(str, paths))}")
    return files


def _replay_app(files: list[Path], paced: bool) -> "Starlette":
    """An app that answers a POST to any path from these recordings."""
    from starlette.routing import Route

    from signoff.agents.server import application, endpoint
    from signoff.plugins.registry import built_in_plugins
    from signoff.recording.branches import Branches
    from signoff.recording.format import Recording

    reason_keys = {each.reason_key for each in built_in_plugins().dialects if each.reason_key}
    branches = Branches([Recording.read(file) for file in files], paced, reason_keys)
    return application([Route("/{path:path}", endpoint(branches.respond), methods=["POST"])])
