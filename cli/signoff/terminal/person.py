"""Asking the person at the terminal to decide a block, through its renderer."""

from collections.abc import Awaitable, Callable
from typing import Any

from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.core.decision import Decision
from signoff.driver.policy import Objection
from signoff.errors import PluginError
from signoff.plugin_calls import name_of, wrap_plugin_errors
from signoff.plugins.parts import Prompt
from signoff.plugins.registry import Plugins
from signoff.redaction import Redactor
from signoff.running.session import ScenarioRun
from signoff.terminal.cleaning import cleaned
from signoff.terminal.keyboard import Keyboard
from signoff.terminal.painter import Painter
from signoff.terminal.prompts import TerminalPrompt
from signoff.terminal.waiting import A_PERSON


async def ask(plugins: Plugins, block: InteractiveBlock, objection: Objection) -> Decision:
    """Show the block's card, and ask until the answer is one that can be sent."""
    block.waiting_for = A_PERSON
    block.changed()  # a Screen that follows the conversation now makes way for the card
    try:
        return await _ask(plugins, block, objection)
    finally:
        block.waiting_for = None
        block.changed()


async def _ask(plugins: Plugins, block: InteractiveBlock, objection: Objection) -> Decision:
    # Nothing is masked on a card: whoever approves must see the real arguments.
    painter, keyboard = Painter(plugins.renderers, Redactor()), Keyboard()
    prompt = TerminalPrompt(block, objection, painter, keyboard)
    asker, subject = _find_asker(plugins, cleaned(block, painter.redactor))
    with keyboard.input.raw_mode():
        while True:
            with wrap_plugin_errors(f"the renderer {name_of(asker)}"):
                decision = await asker(subject, prompt)
            if not isinstance(decision, Decision):
                raise PluginError(f"the renderer {name_of(asker)} must return a Decision")
            if (why := objection(decision)) is None:
                painter.line()
                return decision
            painter.say(f"That cannot be sent: {why}.", "red")
            await prompt.choose({"r": "answer again"})
            prompt.edited_args = None


def _find_asker(
    plugins: Plugins, block: InteractiveBlock
) -> tuple[Callable[[Any, Prompt], Awaitable[Decision]], InteractiveBlock | None]:
    """The `ask` of the first renderer that applies, and the block to call it with."""
    # A UI action keeps its own card when an interrupt gates it.
    subjects = [block, block.action] if isinstance(block, PauseBlock) else [block]
    with wrap_plugin_errors("a renderer's condition"):
        return next(
            (renderer.ask, subject)
            for renderer in plugins.renderers
            for subject in subjects
            if renderer.ask and renderer.applies_to(subject)
        )


def recap(run: ScenarioRun) -> None:
    """Show the turn so far to someone who is about to be asked and has not been watching."""
    painter = Painter(run.scenario.plugins.renderers, run.redactor)
    turn = run.conversation.context.turn
    painter.say(f"\n── {run.scenario.name} ──\n\n> {turn.say}\n", "bold")
    for block in turn.blocks:
        if block not in run.conversation.waiting and block.summary():
            painter.show(painter.picture(block))
            painter.line()
