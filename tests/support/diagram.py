"""The call's states for docs/architecture.md: python -m tests.support.diagram"""

from signoff.core.states import TRANSITIONS, CallState


def state_diagram():
    lines = [f"{state.name}: {state}" for state in CallState]
    lines.append(f"[*] --> {CallState.PROPOSED.name}")
    for state, moves in TRANSITIONS.items():
        for target in dict.fromkeys(moves.values()):
            events = ", ".join(event for event in moves if moves[event] is target)
            lines.append(f"{state.name} --> {target.name}: {events}")
    return "\n    ".join(["stateDiagram-v2", *lines]) + "\n"


if __name__ == "__main__":
    print(state_diagram(), end="")
