"""The CopilotKit runtime and its own agents."""

TARGETS = []
