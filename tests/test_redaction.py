"""No secret reaches a recording, a report or a log, however the agent echoes it."""

import json

from signoff.testing import approval, calls, fails, pauses, returns, says
from tests.support.library import DONE
from tests.support.wire import Wire, run

SECRETS = {
    "TOKEN": 'tok/en"Qx7Zp\\9Lm',
    "TENANT": "tenant-Wv83kd0s",
    "PROP": "propé-Hn52bc7a",
    "QUERY": "query+%2B/Jt64mz1e",
}
LITERAL, FROM_PLUGIN, PASSWORD = "literal-Rb19xw4u", "minted-Ks37fy2o", "pass-Dg48vq6i"
AUTH = f"""
import httpx
class Minting(httpx.Auth):
    def auth_flow(self, request):
        request.headers["x-minted"] = "{FROM_PLUGIN}"
        yield request
def signoff_auth():
    return Minting()
"""
EVERYWHERE = ("--record", "out/tapes", "--junit", "out/r.xml", "--html", "out/r.html", "-v")


def all_written(project, outcome):
    files = [path.read_text() for path in (project.folder / "out").rglob("*.*")]
    assert len(files) == 3
    return "\n".join([outcome.output, json.dumps(outcome.report), *files])


def letter_by_letter(events):
    start, *deltas, end = events
    return [start, *(d | {"delta": letter} for d in deltas for letter in d["delta"]), end]


def test_credentials_are_masked_wherever_they_are_echoed(project):
    secrets = [*SECRETS.values(), LITERAL, FROM_PLUGIN, PASSWORD]
    echo = " ".join(secrets)
    first = run(
        letter_by_letter(says(echo)),
        {"type": "STATE_SNAPSHOT", "snapshot": dict.fromkeys(secrets, echo)},
        letter_by_letter(calls("leak", json.dumps({"all": echo, "nested": json.dumps(secrets)}))),
        pauses(approval(message=echo)),
    )
    project.write("auth.py", AUTH)
    with Wire(first, run(returns({"seen": echo}), fails("x" * 285 + echo))) as wire:
        scenario = {
            "url": wire.url.replace("://", f"://me:{PASSWORD}@") + "/?api_key=${QUERY}",
            "headers": {
                "Authorization": "Bearer ${TOKEN}",
                "X-Tenant": "${TENANT}",
                "X-Api-Key": LITERAL,
            },
            "forwarded_props": {"deep": ["${PROP}"]},
            "plugins": ["auth.py"],
            "policy": [{"do": "approve"}],
            "turns": [{"say": "go"}],
        }
        outcome = project.run(scenario, *EVERYWHERE, env=SECRETS)
    assert wire.headers[0]["x-minted"] == FROM_PLUGIN
    assert wire.requests[1]["messages"][1]["content"] == echo, "the agent gets its history intact"
    [tape] = (project.folder / "out/tapes").iterdir()
    deltas = [e.get("delta", "") for e in json.loads(tape.read_text())["exchanges"][0]["events"]]
    written = all_written(project, outcome) + "".join(deltas)
    assert [secret for secret in secrets if secret[-7:-3] in written] == []
    replayed = project.reported("run", "scenario.yaml", "--replay", "out/tapes")
    assert replayed.kinds == ["agent"]
    assert "the agent failed: xxx" in replayed.out


def test_redact_masks_keys_in_arguments_and_state(project):
    first = run(
        {"type": "STATE_SNAPSHOT", "snapshot": {"user": {"ssn": "078-05-1120"}}},
        {
            "type": "STATE_DELTA",
            "delta": [{"op": "replace", "path": "/user/ssn", "value": "219-09-9999"}],
        },
        letter_by_letter(calls("login", {"name": "ann", "pin": 987654})),
        pauses(approval(message="Log in with 987654?")),
    )
    rules = [{"args": {"name": "ann"}, "do": "approve"}]
    scenario = {"redact": ["ssn", "pin"], "policy": rules, "turns": [{"say": "go"}]}
    with Wire(first, run(DONE)) as wire:
        outcome = project.run(scenario, "--url", wire.url, *EVERYWHERE)
    written = all_written(project, outcome)
    assert [value for value in ("078-05-1120", "219-09-9999", "987654") if value in written] == []
    assert outcome.decisions[0]["args"] == {"name": "ann", "pin": "[redacted]"}
    assert project.signoff("run", "scenario.yaml", "--replay", "out/tapes").code == 0


def test_an_audit_masks_what_an_auth_plugin_mints(project):
    project.write("auth.py", AUTH)
    with Wire(lambda r: r.reply(run(fails(r.headers["x-minted"])) if r.json else b"[]")) as wire:
        project.write("a.yaml", {"url": wire.url, "effects": "/e", "turns": [{"say": "go"}]})
        outcome = project.reported("audit", "a.yaml", "--yes", "--plugin", "auth.py")
    assert "the agent failed: [redacted]" in outcome.err
    assert FROM_PLUGIN not in json.dumps(outcome.report)


def test_a_short_or_common_value_corrupts_nothing(project):
    turn = {
        "say": "delete 1.txt",
        "policy": [{"do": "approve"}],
        "expect": {"text": "I deleted 1.txt."},
    }
    scenario = {"url": "demo", "headers": {"X-N": "${N}", "X-Role": "${ROLE}"}, "turns": [turn]}
    outcome = project.run(scenario, "--record", "tapes", env={"N": "1", "ROLE": "assistant"})
    assert outcome.scenario["turns"][0]["text"] == "I deleted 1.txt."
    assert outcome.scenario["messages"][-1]["role"] == "assistant"
    assert project.signoff("run", "scenario.yaml", "--replay", "tapes").code == 0
