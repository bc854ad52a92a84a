"""The built-in renderers: how each kind of block looks, and how a person answers it."""

from typing import Any

import signoff


def signoff_renderers() -> "list[signoff.Renderer[Any]]":
    # Imported here, since a run that nobody watches draws nothing.
    from signoff_plugins.renderers import calls, cards, content, forms

    return [
        signoff.Renderer(signoff.InteractiveBlock, ask=forms.ask, when=lambda b: b.is_question),
        signoff.Renderer(signoff.InteractiveBlock, ask=cards.ask),
        signoff.Renderer(signoff.UIActionBlock, calls.draw_call),
        signoff.Renderer(signoff.InteractiveBlock, cards.draw),
        signoff.Renderer(signoff.CallBlock, calls.draw_call),
        signoff.Renderer(signoff.ReasoningBlock, content.draw_reasoning),
        signoff.Renderer(signoff.TextBlock, content.draw_text),
        signoff.Renderer(signoff.Block, content.draw_aside),
    ]
