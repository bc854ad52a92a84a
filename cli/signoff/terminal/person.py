"""Putting a block to the person at the terminal, through its renderer."""

from signoff.blocks.interactive import InteractiveBlock
from signoff.blocks.paused import PauseBlock
from signoff.core.decision import Decision
from signoff.driver.policy import Objection
from signoff.errors import PluginError
from signoff.plugin_calls import name_of, wrap_plugin_errors
from signoff.plugins.registry import Plugins
from signoff.redaction import Redactor
from signoff.running.session import ScenarioRun
from signoff.terminal.cleaning import cleaned
from signoff.terminal.keyboard import Keyboard
from signoff.terminal.painter import Painter
from signoff.terminal.prompts import TerminalPrompt
from signoff.terminal.waiting import A_PERSON


async def ask(plugins: Plugins, block: InteractiveBlock, objection: Objection) -> Decision:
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
    shown = cleaned(block, painter.redactor)
    # A UI action keeps its own card when an interrupt gates it.
    subjects = [shown, shown.action] if isinstance(shown, PauseBlock) else [shown]
    with wrap_plugin_errors("a renderer's condition"):
        asker, subject = next(
            (renderer.ask, subject)
            for renderer in painter.renderers
            for subject in subjects
            if renderer.ask and renderer.applies_to(subject)
        )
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


def recap(run: ScenarioRun) -> None:
    """Show the turn so far to someone who is about to be asked and has not been watching."""
    painter, turn = (
        Painter(run.scenario.plugins.renderers, run.redactor),
        run.conversation.context.turn,
    )
    painter.say(f"\n── {run.scenario.name} ──\n\n> {turn.say}\n", "bold")
    for block in turn.blocks:
        if block not in run.conversation.waiting and block.summary():
            painter.show(painter.picture(block))
            painter.line()
