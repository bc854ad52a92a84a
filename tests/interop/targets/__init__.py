"""Each real server and mode, and what signoff is expected to do about it."""

from tests.interop.targets import copilotkit, langgraph, python, strands, typescript

TARGETS = [
    target
    for module in (langgraph, strands, python, typescript, copilotkit)
    for target in module.TARGETS
]
