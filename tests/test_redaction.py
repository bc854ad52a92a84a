"""No secret reaches a recording, a report or a log, however the agent echoes it."""

import json
import re

import pytest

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


def leaks(project, outcome, *secrets):
    written = all_written(project, outcome)
    return [secret for secret in secrets if secret in written]


@pytest.mark.parametrize(
    "path", ["/hook/${T}/run", "/?pat=${T}", "/?x=${T}", "/?pat=Zq81xw", "/Zq81xw4u7Rb19Ks37fy2o"]
)
def test_a_token_in_the_url_is_masked_and_the_host_is_not(project, path):
    with Wire(lambda request: request.reply(request.path.encode(), status=401)) as wire:
        scenario = {"url": "${BASE}" + path, "turns": [{"say": "go"}]}
        outcome = project.run(scenario, *EVERYWHERE, env={"T": "Zq81xw", "BASE": wire.url})
    assert f"{wire.url}/" in outcome.out
    assert "answered 401" in outcome.out
    assert leaks(project, outcome, "Zq81xw") == []


def test_the_rule_to_paste_has_no_secret_in_any_quoting(project):
    args = {"key": "BEGIN\nQx7Zp9Lm\nEND", "password": "it's Wv83kd", "code": 739, "tag": "§¶"}
    asks = run(calls("login", args | {"user": "ann"}), pauses(approval(message="Send 739?")))
    with Wire(asks) as wire:
        rule = {"tool": "login", "args": {"code": 1, "tag": "x"}, "do": "approve"}
        scenario = {"url": wire.url, "redact": list(args), "policy": [rule]}
        outcome = project.run(scenario | {"turns": [{"say": "go"}]}, *EVERYWHERE)
    assert outcome.kinds == ["unanswered"]
    assert "code: '[redacted]', tag: '[redacted]', user: ann}" in outcome.out
    assert "came closest" in outcome.out
    assert leaks(project, outcome, "Qx7Zp9Lm", "Wv83kd", "§¶") == []
    assert not re.search(r"\b739\b", outcome.out)


def test_nor_has_the_one_that_chat_offers(project):
    with Wire(run(calls("login", {"password": "it's Wv83kd"}), pauses(approval()))) as wire:
        project.write("signoff.yaml", {"url": wire.url, "redact": ["password"]})
        outcome = project.signoff("chat", "-m", "go")
    assert ("password: '[redacted]'" in outcome.err, "Wv83kd" in outcome.output) == (True, False)


def test_keys_other_spellings_and_literal_props_are_masked(project):
    args = {"Password": "Hn52bc7a", "apiKey": "Jt64mz1e", "seen": {"swordfish": 1, "Rb19xw4u": 2}}
    with Wire(run(calls("login", args), returns("ok"), says("Rb19xw4u by alice, by date"))) as wire:
        scenario = {
            "url": wire.url,
            "headers": {"Authorization": "Bearer swordfish", "X-Author": "alice"},
            "forwarded_props": {"llm": {"api_key": "Rb19xw4u"}, "sort_key": "date"},
            "redact": ["password", "api_key"],
            "turns": [{"say": "go"}],
        }
        outcome = project.run(scenario, *EVERYWHERE)
    assert leaks(project, outcome, "Hn52bc7a", "Jt64mz1e", "swordfish", "Rb19xw4u") == []
    assert outcome.scenario["turns"][0]["text"] == "[redacted] by alice, by date"
    assert project.run(scenario, "--replay", "out/tapes").code == 0


def test_nested_numeric_and_quoted_credentials_are_masked(project):
    secrets = ("nest5ecret", "48151623", "hunter", "c00kieValue", "Zq81state")
    with Wire(run(says(" ".join(secrets) + " 4096 basic"))) as wire:
        props = {"credentials": {"type": "basic", "value": "nest5ecret"}, "api_key": 48151623}
        scenario = {
            "url": wire.url,
            "headers": {"Cookie": 'a="c00kieValue"'},
            "forwarded_props": props | {"password2": "hunter", "max_tokens": 4096},
            "state": {"api_key": "Zq81state"},
            "turns": [{"say": "go"}],
        }
        outcome = project.run(scenario, *EVERYWHERE)
    assert leaks(project, outcome, *secrets) == []
    assert outcome.scenario["turns"][0]["text"].endswith(" 4096 basic")


def test_a_value_that_was_overwritten_or_only_in_effects_is_masked_in_a_report(project):
    def patch(value):
        return {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/ssn", "value": value}]}

    events = run(patch("078-05-1120"), says("I had 078-05-1120"), patch("§¶"), DONE, patch("-"))
    entries = [{"note": "x" * 960, "ssn": ["219-09-9999" * 9]}, {"ssn": "¶§"}]
    with Wire(b"[]", events, json.dumps(entries).encode()) as wire:
        turn = {"say": "go", "expect": {"effects": []}}
        scenario = {"url": wire.url, "effects": "/e", "redact": ["ssn"], "turns": [turn]}
        outcome = project.run(scenario, "--html", "r.html")
    assert '/ssn = "[redacted]"' in outcome.out
    assert '"ssn":["[redacted]…' in outcome.out
    written = outcome.output + project.read("report.json") + project.read("r.html")
    assert [each for each in ("078-05", "219-09", "§¶", "¶§") if each in written] == []


def test_a_redact_key_that_the_protocol_also_uses_corrupts_nothing(project):
    args = {"id": "Qx7Zp9Lm", "name": "string", "type": "path", "content": "Wv83kd0s"}
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    patch = {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/a", "value": 1}]}
    with Wire(run(patch, calls("save", args)), run(DONE)) as wire:
        scenario = {
            "url": wire.url,
            "redact": [*args, "value", "delta"],
            "client_tools": [{"name": "save", "parameters": schema}],
            "turns": [{"say": "go", "expect": {"calls": ["save"], "state": {"a": 1}}}],
        }
        outcome = project.run(scenario, *EVERYWHERE)
    assert leaks(project, outcome, "Qx7Zp9Lm", "Wv83kd0s") == []
    assert outcome.scenario["messages"][0]["content"] == "go"
    replayed = project.run(scenario, "--replay", "out/tapes")
    assert (replayed.code, replayed.scenario["warnings"]) == (0, [])


def test_many_secrets_that_begin_alike_are_masked(project):
    snapshots = [{"type": "STATE_SNAPSHOT", "snapshot": {"pin": "q" * n}} for n in range(4, 1200)]
    pins = [f"{n:03x}-Zp9Lm" for n in range(300)]
    last = {"type": "STATE_SNAPSHOT", "snapshot": {"pin": pins}}
    with Wire(run(*snapshots, last, says(" ".join([*pins, "q" * 900])))) as wire:
        scenario = {"url": wire.url, "redact": ["pin"], "turns": [{"say": "go"}]}
        outcome = project.run(scenario, *EVERYWHERE)
    assert outcome.code == 0
    assert leaks(project, outcome, "qqqq", "Zp9Lm") == []
