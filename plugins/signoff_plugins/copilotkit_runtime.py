"""The CopilotKit runtime."""

from signoff import Gateway


def signoff_gateways() -> list[Gateway]:
    return []
