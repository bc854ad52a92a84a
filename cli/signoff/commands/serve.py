"""`signoff serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from signoff.errors import UsageError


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
    import threading

    from starlette.routing import Route

    from signoff.agents.demo import demo_app
    from signoff.agents.server import application, endpoint, serving

    if paths == [Path("demo")]:
        app, what = demo_app(paced), "the built-in agent"
    else:
        from signoff.plugins.registry import built_in_plugins
        from signoff.recording.branches import Branches
        from signoff.recording.format import Recording
        from signoff.values import plural

        files = [
            f for path in paths for f in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
        ]
        if not files:
            raise UsageError(f"no recording (.json) was found in {', '.join(map(str, paths))}")
        reason_keys = {each.reason_key for each in built_in_plugins().dialects if each.reason_key}
        branches = Branches([Recording.read(file) for file in files], paced, reason_keys)
        app = application([Route("/{path:path}", endpoint(branches.respond), methods=["POST"])])
        what = plural(len(files), "recording")
    with serving(app, port) as url:
        print(f"Serving {what} at {url} until Ctrl-C.", flush=True)
        threading.Event().wait()
