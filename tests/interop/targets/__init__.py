"""Each real server and mode, and what signoff is expected to do about it."""

from tests.interop.targets import copilotkit, python, typescript

TARGETS = [*python.TARGETS, *typescript.TARGETS, *copilotkit.TARGETS]
