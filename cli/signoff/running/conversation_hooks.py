"""The plugins' `signoff_conversation` hooks, around one conversation."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any

from signoff.blocks.context import Context
from signoff.errors import ExpectationError, Place, PluginError, SignoffError
from signoff.plugin_calls import wrap_plugin_errors
from signoff.plugins.held_open import HeldOpen


class ConversationHooks:
    """Enters them in the declared order, and leaves them in reverse. Each only once."""

    def __init__(
        self,
        hooks: Sequence[tuple[str, Callable[..., Any]]],
        context: Context,
        timeout: float,
        open_hooks: set[HeldOpen],
    ) -> None:
        """`open_hooks` are those of all the conversations that run side by side."""
        self._to_enter, self._context, self._timeout = list(hooks), context, timeout
        self._entered: list[tuple[str, HeldOpen]] = []
        self._open_hooks = open_hooks

    async def enter(self) -> None:
        """Raises PluginError if one does. Those before it must still be left."""
        while self._to_enter:
            plugin, hook = self._to_enter.pop(0)
            with wrap_plugin_errors(f"signoff_conversation of {plugin}"):
                held = HeldOpen(hook(context=self._context), self._timeout)
                await held.enter(self._is_another_open)
            self._entered.append((plugin, held))
            self._open_hooks.add(held)

    async def leave(self, is_judged: bool = True) -> list[SignoffError]:
        """Gives their errors. A failed assertion counts only if the conversation `is_judged`."""
        errors: list[SignoffError] = []
        while self._entered:
            plugin, held = self._entered.pop()
            try:
                with wrap_plugin_errors(f"signoff_conversation of {plugin}"):
                    try:
                        await held.leave()
                    except AssertionError as failure:
                        errors += [_as_expectation(plugin, failure)] if is_judged else []
            except SignoffError as error:
                errors.append(error)
            finally:
                self._open_hooks.discard(held)
        return errors

    def check_running(self, lifespans: Sequence[tuple[str, HeldOpen]]) -> None:
        """Raise if a hook or a lifespan has ended early, since it may have been a guard."""
        for plugin, held in (*lifespans, *self._entered):
            if held.has_ended:
                raise PluginError(f"nothing was sent, since the plugin {plugin} has failed")

    def _is_another_open(self) -> bool:
        return len(self._open_hooks) > len(self._entered)


def _as_expectation(plugin: str, failure: AssertionError) -> ExpectationError:
    frame = traceback.extract_tb(failure.__traceback__)[-1]
    place = Place(frame.filename, frame.lineno or 1, lambda: frame.line or "")
    message = f"an assertion of the plugin {plugin} failed: {failure}"
    return ExpectationError(message.removesuffix(": "), place)
