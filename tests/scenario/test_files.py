"""Scenario files as people type and save them."""

import asyncio
import json

import jsonschema
import pytest
import yaml

import signoff
from signoff.testing import ScriptedAgent, says
from tests.support import ROOT

CLEAN = """\
name: Café
url: demo
turns:
  - say: delete résumé.txt
    policy:
      - {tool: delete_file, do: reject, reason: no}
    expect:
      text: "I kept résumé.txt: no."
"""
SAVED = {
    "Notepad, UTF-8": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "Notepad, Unicode": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "markers and comments": f"# note\n---\n{CLEAN}\n  # the end\n...\n".encode(),
    "a trailing separator": f"{CLEAN}---\n".encode(),
    "anchors and merge keys": CLEAN.replace(
        "turns:", "policy: [&no {tool: delete_file, do: reject, reason: other}]\nturns:"
    )
    .replace("{tool: delete_file, do: reject, reason: no}", "{<<: *no, reason: no}")
    .encode(),
}
TURNS = "turns: [{say: hi}]\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))

BAD = [
    ("", 1, "empty"),
    ("# only a comment\n", 1, "empty"),
    ("- say: hi\n", 1, "must be a mapping"),
    ("url: demo\nturns:\n\t- say: hi\n", 3, "a tab"),
    (f"url: a\n{TURNS}url: b\n", 3, "`url` is repeated (first on line 1)"),
    (f"{TURNS}---\n{TURNS}", 3, "second document"),
    ("url: demo\nturn: []\n", 2, "did you mean `turns`"),
    ("turns: []\n", 1, "must not be empty"),
    ("turns:\n  - say:\n", 2, "`say` must be text, not nothing"),
    ("turns:\n  - say: hi\n    expect:\n      aprovals: []\n", 4, "did you mean `approvals`"),
    ("turns:\n  - say: hi\n    expect: {approvals: [{stats: x}]}\n", 3, "did you mean `status`"),
    ("turns:\n  - say: hi\n    expect: {text: {contians: x}}\n", 3, "did you mean `contains`"),
    ("turns:\n  - say: hi\n    expect: {effects: []}\n", 3, "needs an `effects` URL"),
    (f"{TURNS}policy:\n  - do: aprove\n", 3, "did you mean `approve`"),
    (f"{TURNS}policy:\n  - tool:\n    do: approve\n", 3, "`tool` must be text"),
    (f"{TURNS}policy:\n  - tool: *\n", 3, "not valid YAML"),
    (f"{TURNS}policy:\n  - tool: x\n", 3, "needs `do`"),
    (f"{TURNS}policy:\n  - {{do: reject, edit: {{}}}}\n", 3, "`edit` goes with"),
    (f"{TURNS}policy:\n  - {{do: reject, args: {{a: {{regex: '('}}}}}}\n", 3, "regular expression"),
    (f"{TURNS}dialect: agnoo\n", 2, "did you mean `agno`"),
    (f"{TURNS}dialect: {{approve: 1, reject: 1}}\n", 2, "must differ"),
    (f"{TURNS}plugins: [dojoo]\n", 2, "did you mean `dojo`"),
    (f"{TURNS}url: localhost:8000\n", 2, "http://"),
    (f"{TURNS}url: ${{SIGNOFF_UNSET}}\n", 2, "SIGNOFF_UNSET is not set"),
    (f"{TURNS}timeout: 0\n", 2, "greater than 0"),
    (f"{TURNS}messages: [{{role: user}}]\n", 2, "content"),
    (f"{TURNS}client_tools: [{{name: a, parameters: {{type: x}}}}]\n", 2, "schema is invalid"),
    (f"{TURNS}state: !!python/object:os.system x\n", 2, "tag"),
    (f"{TURNS}state: &loop [*loop]\n", 2, "no anchor"),
    (f"{TURNS}state: {'[' * 101}{']' * 101}", 2, "nested more than 100"),
    (BOMB, 18, "aliases expand"),
    ("name: a\nurl: caf\xe9\n".encode("latin-1"), 2, "UTF-8"),
    (f"{TURNS}name: \x00\n", 2, "not YAML"),
]


def run(path, **options):
    return asyncio.run(signoff.run_scenario(path, **options))


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_works_like_a_clean_one(project, form):
    result = run(project.write("my tests/é one.yml", SAVED[form]))
    assert (result.status, result.name) == ("passed", "Café")


@pytest.mark.parametrize(("text", "line", "cause"), BAD, ids=[cause for *_, cause in BAD])
def test_a_bad_file_is_named_with_the_place_and_the_cause(project, text, line, cause):
    path = project.write("bad.yaml", text if isinstance(text, bytes) else text.encode())
    with pytest.raises(signoff.UsageError) as raised:
        run(path)
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert cause in raised.value.message


def test_an_error_quotes_the_line_but_no_credential(project):
    project.write("a.yaml", f"{TURNS}header: {{Authorization: Bearer hunter2hunter2}}\n")
    assert project.signoff("check", "a.yaml").err == (
        "a.yaml:2: unknown key `header` (did you mean `headers`?)\n"
        "  2 | header: {Authorization: [redacted]}\n"
    )


def test_scalars_are_those_of_yaml_1_2_and_text_stays_as_written(project):
    scenario = """
        state: {a: no, b: on, c: 12:30, d: 2024-01-02, e: 010, f: 1e3, g: ~, h: "1", 1: 0x1F}
        turns: [{say: yes}, {say: 42}, {say: 1.10}, {say: true}, {say: "${HOME}"}]
    """
    with ScriptedAgent(*(says("OK") for _ in range(5))) as agent:
        run(project.write("a.yaml", scenario), url=agent.url)
    last = agent.requests[-1]
    assert [message["content"] for message in last["messages"][::2]] == [
        "yes",
        "42",
        "1.10",
        "true",
        "${HOME}",
    ]
    assert last["state"] == {
        "a": "no",
        "b": "on",
        "c": "12:30",
        "d": "2024-01-02",
        "e": 10,
        "f": 1000,
        "g": None,
        "h": "1",
        "1": 31,
    }


def test_a_huge_file_is_refused(project):
    with pytest.raises(signoff.UsageError, match="larger than 10 MiB"):
        run(project.write("a.yaml", b"#" * (11 << 20)))


def test_flags_beat_the_scenario_which_beats_the_defaults(project):
    defaults = {"url": "${SIGNOFF_UNSET}", "state": 1, "forwarded_props": {"key": "${KEY}"}}
    project.write("signoff.yaml", defaults | {"context": [{"description": "d", "value": "v"}]})
    project.write(
        "a.yaml",
        {
            "url": "demo",
            "state": 2,
            "messages": [{"role": "system", "content": "s"}],
            "turns": [{"say": "hi"}],
        },
    )
    with ScriptedAgent(says("OK")) as agent:
        assert project.signoff("run", ".", "--url", agent.url, env={"KEY": "k"}).code == 0
    [request] = agent.requests
    assert (request["state"], request["forwardedProps"]) == (2, {"key": "k"})
    assert request["context"] == [{"description": "d", "value": "v"}]
    assert [message["role"] for message in request["messages"]] == ["system", "user"]


def test_every_file_is_checked_before_anything_is_sent(project):
    project.write("a.yaml", TURNS)
    project.write("b.yaml", "turns: 1")
    project.write("c.yaml", "nonsense")
    with ScriptedAgent() as agent:
        outcome = project.signoff("run", ".", "--url", agent.url)
    assert (outcome.code, agent.requests) == (2, [])
    assert "b.yaml:1" in outcome.err
    assert "c.yaml:1" in outcome.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["missing.yaml"], "there is no such file or folder"),
        (["empty"], "no scenario (.yaml or .yml) was found"),
        (["a.yaml"], "`url` is missing"),
        (["a.yaml", "--url", "demo", "-k", "zzz"], "none of the 1 scenarios matches"),
    ],
)
def test_a_run_with_nothing_to_run_fails(project, args, cause):
    project.write("empty/signoff.yaml", "url: demo")
    project.write("a.yaml", TURNS)
    outcome = project.signoff("run", *args)
    assert outcome.code == 2
    assert cause in outcome.err


def test_the_schema_accepts_the_shipped_scenarios_and_no_unknown_key(project):
    validator = jsonschema.Draft202012Validator(json.loads(project.signoff("schema").out))
    for path in (ROOT / "scenarios").rglob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"turns": [{"say": "hi", "expcet": {}}]})


def test_a_plain_file_loads_nothing_that_only_cases_need(project):
    def imports(keys):
        project.write("a.yaml", {"url": "demo", "turns": [{"say": "hello"}]} | keys)
        return project.signoff("check", "a.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"}).err

    assert "signoff.scenario.expansion" in imports({"cases": [{"n": 1}]})
    assert "signoff.scenario.expansion" not in imports({})
