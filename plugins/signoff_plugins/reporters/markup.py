"""Helpers that build HTML, in which all text is escaped unless it came from `tag`."""

from html import escape

from signoff import visible


class Html(str):
    """Markup of ours. Any other text is escaped on its way into a tag."""


def tag(name: str, *children: str, **attributes: str) -> Html:
    """An element. Write `class_` for the attribute `class`."""
    opening = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inside = "".join(c if isinstance(c, Html) else escape(visible(c)) for c in children)
    return Html(f"<{name}{opening}>{inside}</{name}>")


def badge(status: str, text: str = "") -> Html:
    return tag("span", text or status, class_=f"badge {status}")


def note(text: str) -> Html:
    return tag("p", text, class_="note")
