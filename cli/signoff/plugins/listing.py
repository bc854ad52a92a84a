"""The resolved order in words."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

from signoff.plugin_calls import name_of
from signoff.plugins.finding import installed, origin
from signoff.plugins.plugin import KINDS, Plugin
from signoff.plugins.registry import Plugins


def listing(plugins: Plugins) -> Iterator[str]:
    yield "In precedence order; the first to claim something wins:"
    for number, plugin in enumerate(plugins.ordered, 1):
        yield f"{number:>3}. {plugin.name} ({plugin.origin})"
        for kind in KINDS:
            parts = (
                _name(kind, p) + _rivalry(plugins, plugin, kind, p)
                for p in plugins.parts(plugin, kind)
            )
            if names := ", ".join(dict.fromkeys(parts)):
                yield fill(
                    f"{kind}: {names}", 100, initial_indent=" " * 7, subsequent_indent=" " * 9
                )
        events = ("lifespan", "conversation", "decided")
        if names := ", ".join(name for name in events if plugins.hooks(plugin, name)):
            yield f"{' ' * 7}hooks: {names}"
    declared = {plugin.name for plugin in plugins.declared}
    idle = [points for name, points in installed().items() if name not in declared]
    if idle:
        yield "\nInstalled but not declared, so not loaded:"
        yield from (f"     {point.name} ({origin(point)})" for points in idle for point in points)


def _name(kind: str, part: Any) -> str:
    if kind == "renderers":
        return str(part.block_type.__name__)
    return str(getattr(part, "name", name_of(part)))


def _rivalry(plugins: Plugins, own: Plugin, kind: str, part: Any) -> str:
    claim = _claim(kind, part)
    rivals = [
        p
        for p in plugins.ordered
        if claim in (_claim(kind, each) for each in plugins.parts(p, kind))
    ]
    if claim is None or rivals == [own]:
        return ""
    if rivals[0] is own:
        return f" (shadows {', '.join(rival.name for rival in rivals[1:])})"
    return f" (shadowed by {rivals[0].name})"


def _claim(kind: str, part: Any) -> object:
    """What two parts must share for the first to leave the second nothing; None if it depends."""
    if kind == "renderers":
        return None if part.when else (part.block_type, part.draw is not None)
    if kind == "handlers":
        return getattr(getattr(part.function, "__self__", None), "tool", None)
    if kind == "deciders":
        return None
    return "auth" if kind == "auth" else getattr(part, "name", None)
