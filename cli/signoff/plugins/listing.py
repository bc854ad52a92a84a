"""The resolved order in words."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

from signoff.foreign import name_of
from signoff.plugins.finding import installed, origin
from signoff.plugins.registry import KINDS, Plugins


def listing(plugins: Plugins) -> Iterator[str]:
    yield "In precedence order; the first to claim something wins:"
    parts = [
        (plugin, kind, part)
        for plugin in plugins.ordered
        for kind in KINDS
        for part in plugin.parts(kind)
    ]
    for number, plugin in enumerate(plugins.ordered, 1):
        yield f"{number:>3}. {plugin.name} ({plugin.origin})"
        for kind in KINDS:
            names = []
            for part in plugin.parts(kind):
                claim = _claim(kind, part)
                rivals = [
                    p for p, k, each in parts if claim and k == kind and _claim(k, each) == claim
                ]
                others = ", ".join(dict.fromkeys(p.name for p in rivals if p is not plugin))
                relation = (
                    f"shadows {others}"
                    if rivals[:1] == [plugin]
                    else f"shadowed by {rivals[0].name}"
                    if rivals
                    else ""
                )
                names.append(_name(kind, part) + f" ({relation})" * bool(others))
            if names:
                text = f"{kind}: {', '.join(dict.fromkeys(names))}"
                yield fill(text, 100, initial_indent=" " * 7, subsequent_indent=" " * 9)
    declared = {plugin.name for plugin in plugins.declared}
    idle = [
        point for name, points in installed().items() if name not in declared for point in points
    ]
    if idle:
        yield "\nInstalled but not declared, so not loaded:"
        yield from (f"     {point.name} ({origin(point)})" for point in idle)


def _name(kind: str, part: Any) -> str:
    return str(
        part.block_type.__name__ if kind == "renderers" else getattr(part, "name", name_of(part))
    )


def _claim(kind: str, part: Any) -> object:
    """What two parts must share for the first to leave the second nothing; None if it depends."""
    if kind == "renderers":
        return None if part.when else (part.block_type, part.draw is not None)
    if kind == "handlers":
        return getattr(getattr(part.function, "__self__", None), "tool", None)
    return "auth" if kind == "auth" else getattr(part, "name", None)
