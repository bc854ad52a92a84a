# budget.py
from ag_ui.core import CustomEvent

import signoff


class Budget(signoff.InteractiveBlock):
    def __init__(self, dollars: int):
        self.message = f"Spend ${dollars}?"

    async def contribute(self, decision: signoff.Decision, continuation: signoff.Continuation):
        continuation.add_message("Stop." if decision.is_no else "Go ahead.")


def budget(event: CustomEvent) -> Budget | None:
    return Budget(event.value) if event.name == "budget" else None


def signoff_handlers():
    return [budget]
