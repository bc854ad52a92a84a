"""From a plugin's name to its module. Nothing that is not named is imported."""

import sys
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata, util
from pathlib import Path

from signoff.errors import UsageError, describe, did_you_mean
from signoff.plugin_calls import is_a_fault


@dataclass(frozen=True)
class Found:
    """A plugin's imported module, with its name and where it came from."""

    name: str
    origin: str
    module: object


def installed() -> dict[str, list[metadata.EntryPoint]]:
    """The entry points in the group `signoff`, by name."""
    by_name: dict[str, list[metadata.EntryPoint]] = {}
    for point in sorted(metadata.entry_points(group="signoff"), key=lambda p: (p.name, origin(p))):
        by_name.setdefault(point.name, []).append(point)
    return by_name


def origin(point: metadata.EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.value


def is_file(name: str) -> bool:
    return name.endswith(".py")


def built_in() -> list[Found]:
    return [built_in_module(path) for path in import_module("signoff_plugins").ALWAYS_ON]


def built_in_module(path: str) -> Found:
    return Found(path.rpartition(".")[2], "built in", import_module(f"signoff_plugins.{path}"))


@cache
def find(name: str) -> Found:
    """`name` is an entry point's, or the absolute path of a Python file."""
    try:
        return _from_file(Path(name)) if is_file(name) else _from_entry_point(name)
    except UsageError:
        raise
    except BaseException as error:
        if not is_a_fault(error):
            raise
        raise UsageError(f"the plugin {name} failed to load: {describe(error)}") from error


def _from_entry_point(name: str) -> Found:
    available = installed()
    if name not in available:
        raise UsageError(
            f"no plugin named `{name}` is installed{did_you_mean(name, available)}. "
            f"Installed: {', '.join(available)}. A file's path must end in .py"
        )
    first, *others = available[name]
    if others:
        origins = " and ".join(map(origin, available[name]))
        raise UsageError(f"{origins} both provide a plugin named `{name}`; uninstall one")
    return Found(name, origin(first), first.load())


def _from_file(path: Path) -> Found:
    if not path.is_file():
        raise UsageError(f"the plugin file {path} does not exist")
    # Registered under a name of its own, so that dataclasses and pydantic can resolve its types.
    module_name = f"signoff_plugin_{path.stem}_{abs(hash(path))}"
    spec = util.spec_from_file_location(module_name, path)
    assert spec is not None and spec.loader is not None, "a .py file always has a loader"
    module = sys.modules[module_name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return Found(path.stem, str(path), module)
