"""What is secret in a scenario."""

from signoff.redaction import Redactor
from signoff.scenario.resolve import Scenario


def redactor_for(scenario: Scenario, shared: Redactor | None = None) -> Redactor:
    redactor = Redactor(scenario.redact, shared)
    for variable in scenario.variables:
        if variable.used_in[0] not in ("url", "effects"):
            redactor.add_credential(variable.value)
    redactor.add_headers(scenario.headers)
    for url in filter(None, (scenario.url, scenario.effects)):
        redactor.add_url(url)
    return redactor
