"""`vars`, `cases` and `--var`."""

import json

import jsonschema
import pytest

from signoff.testing import says
from tests.support.command import BIN
from tests.support.library import APPROVE, ASKS, DONE, against, causes, fails_with
from tests.support.wire import Wire, run

CASES = """
    name: Delete ${path}
    url: demo
    vars: {verb: delete}
    cases:
      - {path: a.tmp, approvals: [{status: approved, args: {path: "${path}"}}]}
      - {path: b.txt, approvals: [{status: rejected}]}
    policy:
      - {args: {path: {glob: "*.tmp"}}, do: approve}
      - {tool: delete_file, do: reject}
    turns:
      - say: ${verb} ${path}
        expect:
          approvals: ${approvals}
"""


def said(project, scenario, *args, **options):
    """What each case sent first."""
    with Wire(lambda request: request.reply(run(says("OK")))) as wire:
        outcome = project.run(scenario, "--url", wire.url, *args, **options)
    assert outcome.code == 0, outcome.output
    return [request["messages"][0]["content"] for request in wire.requests]


def test_each_case_is_a_scenario_live_and_in_a_replay(project):
    for flags in (["--record", "tapes"], ["--replay", "tapes"]):
        outcome = project.run(CASES, *flags)
        assert (outcome.code, outcome.report["unused_rules"]) == (0, []), outcome.output
        results = outcome.report["scenarios"]
        assert [each["name"] for each in results] == ["Delete a.tmp", "Delete b.txt"]
        assert results[1]["case"]["path"] == "b.txt"
    assert len(list((project.folder / "tapes").iterdir())) == 2
    assert project.run(CASES, "-k", "b.txt").scenario["name"] == "Delete b.txt"


def test_each_case_is_a_test_under_pytest(project):
    project.write("s.yaml", CASES)
    project.write("t.yaml", {"skip": "not today", "turns": [{"say": "hi"}]})
    outcome = project.signoff("--signoff", "--junitxml=junit.xml", program=BIN / "pytest")
    assert "Delete b.txt" in project.read("junit.xml")
    assert "2 passed, 1 skipped" in outcome.out


def test_the_schema_allows_a_variable_for_any_value(project):
    schema = json.loads(project.signoff("schema").out)
    turn = {"say": "a", "if": {"text": "b"}, "expect": {"approvals": "${x}"}}
    jsonschema.validate({"timeout": "${t}", "policy": [{"do": "${d}"}], "turns": [turn]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"timeout": "soon", "turns": [turn]}, schema)


def test_a_case_beats_the_flag_which_beats_the_file_and_its_defaults(project):
    project.write("signoff.yaml", "vars: {a: far, b: far, c: far, d: far}")
    scenario = """
        vars: {a: file, b: file, c: file, home: "${PLACE}/${c}"}
        cases: [{a: case, price: 1.10}]
        turns: [{say: '${a} ${b} ${c} ${d} ${home} ${price} ${zip} \\${a}'}]
    """
    flags = ["--var", "a=flag", "--var", "b=flag", "--var", "zip=01234"]
    assert said(project, scenario, *flags, env={"PLACE": "${b}"}) == [
        "case flag file far ${b}/file 1.10 01234 ${a}"
    ]


def test_a_file_that_uses_no_variable_keeps_its_text(project):
    scenario = {"turns": [{"say": "echo ${HOME} \\${x}"}]}
    assert said(project, scenario, "--var", "other=1") == ["echo ${HOME} \\${x}"]


def test_a_case_fills_in_signoff_yaml_too(project):
    project.write("signoff.yaml", {"headers": {"X-Tenant": "${tenant}"}, "state": {"n": "${n}"}})
    with Wire(run(says("OK"))) as wire:
        cases = [{"tenant": "acme", "n": 2}]
        outcome = project.run({"url": wire.url, "cases": cases, "turns": [{"say": "hi"}]})
    assert (outcome.code, wire.requests[0]["state"]) == (0, {"n": 2})
    assert outcome.scenario["name"] == "scenario [tenant=acme, n=2]"


def test_a_whole_value_keeps_its_type_and_a_key_is_filled_in():
    rule = {"args": {"${key}": "${file}"}} | APPROVE
    keys = {"vars": {"key": "path", "file": "report.txt", "s": {"n": 1}}, "state": "${s}"}
    result, requests = against(ASKS, DONE, policy=[rule], **keys)
    assert result.passed, causes(result)
    assert requests[0]["state"] == {"n": 1}


def test_run_scenario_sums_up_the_cases():
    turn, cases = {"expect": {"text": "${word}"}}, [{"word": "yes"}, {"word": "no"}]
    result, _ = against(says("yes"), says("yes"), turn=turn, cases=cases)
    assert [each.status for each in (result, *result.cases)] == ["failed", "passed", "failed"]
    assert fails_with(result, "expectation", "[word=no]")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("vars: {amount: 1}\nturns:\n  - say: ${amont}", ":3: no variable or capture is named"),
        ("vars: {amount: 1}\nturns: [{say: '${amont}'}]", "did you mean `amount`"),
        ("cases:\n - {t: 1}\n - {t: x}\ntimeout: ${t}\nturns: [{say: a}]", "case 2, at s.yaml:3"),
        ("vars: {a: 1}\nturns: [{say: ${a}}]", "quote a value that holds"),
        ("vars: {a: 1}\nturns: [{say: '${a.b}'}]", "is not a variable's name"),
        ("vars: {amount: 1}\ncases: [{amout: 2}]\nturns: [{say: a}]", "did you mean `amount`"),
        ("cases: []\nturns: [{say: a}]", "`cases` must not be empty"),
        ("cases: [{a: 1}, {a: 1}]\nturns: [{say: a}]", "the same as the one at"),
        ("vars: {a-b: 1}\nturns: [{say: a}]", "cannot be a variable's name"),
        ("vars: {a: '${NOT_SET_X}'}\nturns: [{say: a}]", "NOT_SET_X is not set"),
        ("thread_id: t\ncases: [{a: 1}, {a: 2}]\nturns: [{say: a}]", "would share this"),
    ],
)
def test_errors_are_located(project, text, words):
    project.write("s.yaml", text)
    outcome = project.signoff("check", "s.yaml")
    assert (outcome.code, words in outcome.err) == (2, True), outcome.output


@pytest.mark.parametrize(("name", "source"), [("token", "PLAIN"), ("word", "API_KEY")])
def test_a_variable_is_secret_if_either_name_says_so(project, name, source):
    scenario = {"vars": {name: f"${{{source}}}"}, "turns": [{"say": f"use ${{{name}}}"}]}
    with Wire(run(says("got Zx81hq7p"))) as wire:
        flags = ["--url", wire.url, "--record", "tapes", "-v"]
        outcome = project.run(scenario, *flags, env={source: "Zx81hq7p"})
    assert wire.requests[0]["messages"][0]["content"] == "use Zx81hq7p"
    written = outcome.output + project.read("report.json") + project.read("tapes/scenario.json")
    assert "Zx81hq7p" not in written
    assert project.run(scenario, "--replay", "tapes").code == 0


def test_a_skipped_scenario_needs_no_credential_and_a_run_of_only_such_fails(project):
    skipped = {"skip": "no key", "url": "${NOT_SET_X}", "turns": [{"say": "hi"}]}
    alone = project.run(skipped)
    assert (alone.code, alone.scenario["status"]) == (2, "skipped")
    project.write("other.yaml", {"url": "demo", "turns": [{"say": "hi"}]})
    outcome = project.run(skipped, "other.yaml", "--fail-fast")
    assert outcome.code == 0
    assert [each["status"] for each in outcome.report["scenarios"]] == ["skipped", "passed"]


def test_a_misspelt_flag_does_not_test_the_default(project):
    outcome = project.run(CASES, "--var", "vreb=remove")
    assert (outcome.code, "did you mean `verb`" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    "keys",
    [
        {"turns": [{"say": "a", "attach": ["${token}.png"]}]},
        {"turns": [{"say": "a", "expect": {"text": {"regex": "(${token}"}}}]},
        {"name": "as ${token}", "cases": [{"n": 1}]},
        {"redact": ["pin"], "cases": [{"pin": "zx81hq7p"}]},
        {"vars": {"db": "${DB}"}, "before": 'echo "$db"; false'},
    ],
)
def test_a_secret_reaches_no_error_or_file_name(project, keys):
    scenario = {"url": "demo", "vars": {"token": "${T}"}, "turns": [{"say": "a"}]} | keys
    env = {"T": "zx81hq7p", "DB": "postgres://me:zx81hq7p@db/shop"}
    outcome = project.run(scenario, "--record", "tapes", env=env)
    written = [f"{path}{path.read_text()}" for path in project.folder.rglob("*.json")]
    assert "zx81hq7p" not in outcome.output + "".join(written)
