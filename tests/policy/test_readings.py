"""Rules mean what they seem to: a near miss or a wildcard that reaches too far decides nothing."""

import pytest

import signoff
from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import (
    APPROVE,
    ASKS,
    DELETE,
    DONE,
    REJECT,
    against,
    bare_pause,
    causes,
    fails_with,
)
from tests.support.rules import MATCH, MISS, outcome


def check(do, pattern, value, expected):
    got = outcome({"do": do, "args": {"x": pattern}}, {"x": value})
    assert got == expected if expected in (MATCH, MISS) else expected in got


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        (True, "true", 'write `{in: [true, "true"]}`'),
        (True, 1, "in another type"),
        (False, "No", "in another type"),
        (12345, "12345", "in another type"),
        ("50", 50.0, "in another type"),
        (None, "null", "in another type"),
        ({"in": [1, 2]}, "2", "in another type"),
        ({"contains": 7}, ["7"], "in another type"),
        ({"equals": {"a": [1], "b": 2}}, {"a": ["1"], "b": 2}, "in another type"),
        ({"a": {"b": True}}, {"a": {"b": "TRUE"}}, "in another type"),
        ("prod", "Prod ", "letter case"),
        ("café", "cafe\u0301", "Unicode form"),
        ({"contains": "drop table"}, "DROP TABLE a", '{search: "(?i)drop table"}'),
        ({"search": "drop"}, "DROP x", '{search: "(?i)drop"}'),
        ({"glob": "*.env"}, "A.ENV", "letter case"),
        ({"glob": "git push*"}, "cd app && git push", "{command:"),
        ({"glob": "git push*"}, "git  'push'", "{command:"),
        ({"glob": "rm *"}, 'echo "$(rm x)"', "{command:"),
        ("make deploy", "make test; make deploy", "{command:"),
        ({"regex": "^git (commit|push)"}, "git push origin", "{search:"),
        ({"regex": "^git push"}, "cd a\ngit push -f", "one of the commands"),
        ({"search": "^rm "}, "ls | rm x", "one of the commands"),
        ({"glob": "private/*"}, "./private/a", "another spelling"),
        ({"glob": "private/*"}, "private\\a", "another spelling"),
        ({"glob": "./private/*"}, "private/a", "another spelling"),
        ({"glob": "private/*"}, "/srv/private/a", "the end of that path"),
        ({"regex": "/etc/.*"}, "/tmp/../etc/passwd", "{search:"),
        ("/etc/passwd", "//etc/./passwd", "another spelling"),
        ("build/", "build", "another spelling"),
        ({"contains": "etc/passwd"}, "/etc//passwd", "another spelling"),
        ({"glob": "**/settings.ini"}, "settings.ini", "at least one folder"),
        ({"glob": "a/**/b"}, "./a/b", "at least one folder"),
        ("*.txt", "a.txt", '{glob: "*.txt"}'),
        ("${HOME}/.ssh", "/home/a/.ssh", "is not filled in"),
        ({"glob": "${HOME}/*"}, "/home/a/b", "is not filled in"),
        ("${ACCOUNT}", 7, "is not filled in"),
        ({"not": {"glob": "git log*"}}, "git log; rm x", "would stand for"),
        ({"regex": "drop.*"}, "select backdrop from t, drop table x", "{search:"),
        ({"regex": ".*password"}, "mypassword is", "{search:"),
        ({"glob": "**/secrets/**/*.key"}, "app/secrets/a.key", '{glob: "**/secrets/*.key"}'),
        ({"glob": "git push*"}, "if true; then git push; fi", "{command:"),
        ({"glob": "git push*"}, "{ git push; }", "{command:"),
        ({"regex": "straße"}, "Straße", "letter case"),
        ({"glob": "private/*"}, "./private/", "another spelling"),
        ({"glob": "/home/me/.ssh/*"}, "~/.ssh/id", "another spelling"),
        ({"glob": "~/.ssh/*"}, "$HOME/.ssh/id", "another spelling"),
        (1000, "1e3", "in another type"),
        ({"search": "(?i)^drop"}, " drop t", "To match both"),
        ({"search": "a${A}*"}, "b", MISS),
        (True, False, MISS),
        (True, 2, MISS),
        (True, "maybe", MISS),
        (12345, "123456", MISS),
        ("1.10", "1.1", MISS),
        ("prod", "production", MISS),
        ({"regex": "rm"}, "format", MISS),
        ({"regex": "x*"}, "abc", MISS),
        ({"glob": "git push*"}, 'echo "a; git push"', MISS),
        ({"glob": "private/*"}, "public/private/a", MISS),
        ({"glob": "/etc/*"}, "/srv/etc/a", MISS),
        ({"contains": " rm "}, "firmware", MISS),
        ({"glob": "git push*"}, "git push && ls", MATCH),
        ({"in": ["1", 1]}, 1, MATCH),
        ({"not": 12345}, "12345", MATCH),
    ],
)
def test_a_refusal_is_also_read_broadly(pattern, value, expected):
    check("reject", pattern, value, expected)


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        *(
            ({"glob": "git log*"}, f"git log{rest}", "a wildcard of")
            for rest in (" && touch x", "; a", " | sh", " > f", " <f", " `id`", " $(id)", "\nrm x")
        ),
        ({"glob": "cat *"}, "cat a ..", 'would stand for ".."'),
        ({"glob": "* | *"}, "a | b | c", 'would stand for "|"'),
        ({"glob": "echo $*"}, "echo $(id)", 'would stand for "("'),
        ({"regex": "/cache/.*"}, "/cache/../etc/x", 'would stand for ".."'),
        ({"regex": r"/cache/[\w./]+"}, "/cache/../etc/x", 'would stand for ".."'),
        ({"regex": r"/cache/.*\..*"}, "/cache/../etc/x", 'would stand for ".."'),
        ({"regex": "/cache/[./a-f0-9]+"}, "/cache/../db", 'would stand for ".."'),
        ({"glob": "rm build/*.*"}, "rm build/x ../y", 'would stand for ".."'),
        ({"regex": r"\.\./docs/\w+"}, "../docs/a", MATCH),
        ({"regex": r"ls\s[\w ]+"}, "ls\nrm x", "For prose, use `contains` or `search`"),
        ({"not": 12345}, "12345", "in another type"),
        ({"not": {"in": ["prod"]}}, "PROD", "letter case"),
        ({"not": {"regex": "rm"}}, "rm x", "{search:"),
        ({"glob": "git log*"}, "git log -n 5", MATCH),
        ({"glob": "git log* | head"}, "git log -p | head", MATCH),
        ({"regex": r"git log \| head.*"}, "git log | head -3", MATCH),
        ({"glob": "git diff *"}, "git diff a..b", MATCH),
        ({"glob": "*"}, "a; b\nc", MATCH),
        ({"regex": ".*"}, "a; b\nc", MATCH),
        ({"search": "Dear .*,"}, "Dear A & B,\nhello", MATCH),
        (True, "true", MISS),
        ({"glob": "*.tmp"}, "A.TMP", MISS),
        ({"regex": "git log"}, "git log -p", MISS),
    ],
)
def test_an_approval_is_also_read_narrowly(pattern, value, expected):
    check("approve", pattern, value, expected)


def test_value_is_read_narrowly_and_message_is_not():
    keys = {"dialect": {"approve": True, "reject": False}}
    pattern, pause = {"glob": "Run *"}, bare_pause("Run a; b")
    assert against(pause, says("OK"), policy=[{"message": pattern} | APPROVE], **keys)[0].passed
    result, _ = against(pause, policy=[{"value": pattern} | APPROVE], **keys)
    assert fails_with(result, "policy", "a wildcard of")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("git log", MATCH),
        ("git  log -n 5 | head -3 && ls 'a;b' \"c d\" '$x' \\\n -l", MATCH),
        (["git", "log", "a;b"], MATCH),
        ("git logs", MISS),
        ("git log && touch x", MISS),
        ("git log\ntouch x", MISS),
        ("git log & touch x", MISS),
        ("git log \\\\\ntouch x", MISS),
        ("git log \\ #; touch x", MISS),
        ("git log > f", MISS),
        ("git log $(ls)", MISS),
        ('git log "`ls`"', MISS),
        ("git log \"'$X'\"", MISS),
        ("git log <(ls)", MISS),
        ("PAGER=sh git log", MISS),
        ("X=1; git log", MISS),
        ("./git log", MISS),
        ("", MISS),
        ("git log 'open", "cannot read it as a shell command"),
        ("git log #'\ntouch x #'", "cannot read it as a shell command"),
        (5, "cannot be applied"),
    ],
)
def test_command_approves_only_a_line_of_such_commands(value, expected):
    check("approve", {"command": ["git log", "head", "ls"]}, value, expected)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("rm x", MATCH),
        ("cd a && git push origin", MATCH),
        ("ls | 'rm' x", MATCH),
        ("X=1 r\\\nm x", MATCH),
        ("echo $(rm x)", MATCH),
        (["rm", "x"], MATCH),
        ("sudo rm x", "has the words of `rm`"),
        ("/bin/RM x", "has the words of `rm`"),
        ("git -C app push", "has the words of `git push`"),
        ('sh -c "cd a;rm x"', "has the words of `rm`"),
        (["sh", "-c", "rm x"], "has the words of `rm`"),
        ("echo `rm x`", "has the words of `rm`"),
        ("$CMD x", "the shell decides"),
        ("for x in a; do git push; done", MATCH),
        ("git -C $(dirname $(pwd)) push", "the shell decides"),
        ("git $X", "the shell decides"),
        ("sudo -E $CMD", "the shell decides"),
        ("sudo ls $HOME; git log $X", MISS),
        ("/bin/r? x", "the shell decides"),
        ("rm 'open", "cannot read it"),
        ("rmdir x", MISS),
        ("git status; echo push", MISS),
        ("cat firmware.rm > out", MISS),
        ("[ -f a ] && echo $HOME", MISS),
    ],
)
def test_command_refuses_a_line_with_any_such_command(value, expected):
    check("reject", {"command": ["rm", "git push"]}, value, expected)


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        ({"command": "rm"}, {"command": "rm"}, MATCH),
        ({"command": "rm"}, {"command": "rm x"}, MISS),
        ({"command": {"glob": "rm *"}}, {"command": "rm x"}, MATCH),
        ({"search": "("}, {"search": "("}, MATCH),
        ({"search": "a"}, None, MISS),
        ({"search": "("}, "a", "not a regular expression"),
        ({"command": "a && b"}, "a", "first words of one command"),
    ],
)
def test_against_a_mapping_the_new_operators_are_keys(pattern, value, expected):
    check("reject", pattern, value, expected)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"args": {"pth": "a"}} | REJECT, "it has `path`, and the rule names `pth`"),
        ({"args": {"ptah": "a"}} | REJECT, "it has `path`"),
        ({"args": {"Path": "a"}} | REJECT, "it has `path`"),
        ({"args": {"options": {"forse": True, "forc": True}}} | REJECT, MISS),
        ({"args": {"options": {"forced": True}}} | REJECT, "it has `force`"),
        ({"args": {"pth": "b"}} | REJECT, MISS),
        ({"args": {"bcc": "a"}} | REJECT, MISS),
        ({"args": {"recusive": {"exists": False}}} | APPROVE, "it has `recursive`"),
        ({"args": {"recusive": {"exists": False}}} | REJECT, MATCH),
        ({"args": {"pth": "a"}} | APPROVE, MISS),
        ({"tool": "delete_fiel"} | REJECT, "the rule names `delete_fiel`"),
        ({"tool": "deleteFile"} | REJECT, "the rule names"),
        ({"tool": "Delete_*"} | REJECT, "the rule names"),
        ({"tool": "delete_.*"} | REJECT, "the rule names"),
        ({"tool": "delete_file2"} | REJECT, MISS),
        ({"tool": "delete_fiel", "args": {"path": "b"}} | REJECT, MISS),
        ({"tool": "delete_fiel"} | APPROVE, MISS),
    ],
)
def test_a_name_with_a_slip_in_it(rule, expected):
    got = outcome(rule, {"path": "a", "recursive": True, "cc": "a", "options": {"force": True}})
    assert got == expected if expected in (MATCH, MISS) else expected in got


def test_a_name_that_some_rule_has_is_no_slip():
    elsewhere = [{"tool": "get_users", "args": {"users": "nobody"}} | APPROVE]
    assert outcome({"tool": "get_user"} | REJECT, {}, "get_users", elsewhere) == MISS
    assert outcome({"args": {"user": "a"}} | REJECT, {"users": "a"}, "get_users", elsewhere) == MISS


def test_a_glob_or_another_tools_rule_does_not_vouch_for_a_name():
    others = [{"tool": "read_file", "args": {"path": "b"}} | APPROVE, {"tool": "*_file"} | APPROVE]
    for rule in ({"tool": "delete_fiel"}, {"args": {"pth": "a"}}):
        assert "the rule names" in outcome(rule | REJECT, {"path": "a"}, others=others)


@pytest.mark.parametrize(
    ("rule", "args", "expected"),
    [
        ({"args": {"path": "a"}} | APPROVE, {"path": "a"}, MATCH),
        ({"args": {"path": "a"}} | APPROVE, {"path": "a", "recursive": True}, MISS),
        ({"tool": "delete_file"} | APPROVE, {"path": "a"}, MISS),
        ({"args": {"path": "a"}} | REJECT, {"path": "./A"}, MISS),
        ({"tool": "delete_fiel"} | REJECT, {}, MISS),
        ({"args": {"cmd": {"not": {"command": "ls"}}}} | REJECT, {"cmd": "ls; rm x"}, MATCH),
    ],
)
def test_an_exact_rule(rule, args, expected):
    assert outcome(rule | {"exact": True}, args) == expected


def test_an_earlier_rule_that_clearly_matches_settles_a_doubt():
    rules = [{"args": {"path": "report.txt"}} | APPROVE, {"args": {"path": "Report.txt"}} | REJECT]
    assert causes(against(ASKS, DONE, policy=rules)[0]) == ""


@pytest.mark.parametrize("keys", [{"auto": "approve"}, {"policy": [APPROVE]}])
def test_nothing_approves_past_a_doubt_in_the_policy_file(keys):
    result, requests = against(ASKS, binding=[{"args": {"path": "REPORT.txt"}} | REJECT], **keys)
    assert fails_with(result, "policy", "letter case")
    assert len(requests) == 1


def test_a_doubtful_approval_in_the_policy_file_matters_only_before_a_refusal():
    doubtful = {"args": {"path": {"gt": 1}}} | APPROVE
    assert against(ASKS, DONE, policy=[APPROVE], binding=[doubtful])[0].passed
    result, _ = against(ASKS, policy=[APPROVE], binding=[doubtful, REJECT])
    assert fails_with(result, "policy", "`gt: 1` cannot be applied")


@pytest.mark.parametrize("keys", [{"turn": {"policy": [APPROVE]}}, {"policy": [APPROVE]}])
def test_only_a_person_approves_what_the_policy_file_asks_about(keys):
    result, requests = against(ASKS, binding=[{"do": "ask"}], **keys)
    assert fails_with(result, "unanswered", "says `ask`, so only a person can approve delete_file")
    assert (len(requests), "A rule can decide it" in causes(result)) == (1, False)
    assert against(ASKS, DONE, binding=[{"do": "ask"}], policy=[REJECT])[0].passed


@pytest.mark.parametrize("tool", ["delete_file(*.txt)", "rm|drop", "rm, drop", "^rm$", "{a,b}"])
def test_a_tool_that_is_no_name_is_an_error(tool):
    for keys in (
        {"policy": [{"tool": tool} | REJECT]},
        {"gated": [tool]},
        {"turn": {"expect": {"no_calls": [tool]}}},
    ):
        with pytest.raises(signoff.UsageError, match="is no tool's name"):
            against(ASKS, **keys)


@pytest.mark.parametrize(
    ("edit", "slip"),
    [
        ({"amout": 1}, "`amout` (did you mean `amount`?)"),
        ({"Amount": 1}, "did you mean `amount`"),
        ({"amuont": None}, "did you mean `amount`"),
        ({"to": {"acount": 1}}, "did you mean `account`"),
        ({"note": "a", "bcc": "b"}, None),
        ({"amounts": [1], "amount": 5000}, None),
    ],
)
def test_an_edit_with_a_misspelt_key_is_refused(edit, slip):
    asks = calls("pay", {"amount": 5000, "to": {"account": 2}, "cc": "a"}) + pauses(approval())
    result, requests = against(asks, DONE, policy=[APPROVE | {"edit": edit}])
    assert len(requests) == (1 if slip else 2)
    assert result.passed if slip is None else fails_with(result, "policy", slip)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ([{"args": {"amount": 102}}], 'it wants {"amount":102}, and the call has {"amount":120}'),
        ([{"args": {"amount": 1, "to": 2}}, {"args": {"amout": 120}}], "the call has no `amout`"),
        ([{"tool": "refunds"}], 'it wants the tool "refunds", and this has "refund"'),
        ([{"tool": "refund", "exact": True}], '`exact` leaves out ["amount"]'),
        ([{"message": "Sure?"}], 'it wants the message "Sure?", and this has none'),
    ],
)
def test_when_nothing_decides_it_says_which_rule_came_closest(rules, words):
    asks = calls("refund", {"amount": 120}) + pauses(approval())
    result, _ = against(asks, policy=[{"tool": "ls"} | APPROVE, *(r | APPROVE for r in rules)])
    assert fails_with(result, "unanswered", "scenario.yaml:1 came closest to refund: ")
    assert words in causes(result)


def test_or_that_it_is_used_up():
    again = returns("No") + calls("delete_file", {}, "c2") + pauses(approval("c2"))
    assert "is used up" in causes(against(ASKS, again, turn={"policy": [REJECT]})[0])


@pytest.mark.parametrize(
    ("gated", "cause"),
    [
        (["delete_*"], "`gated` says that it must pause"),
        ([{"tool": "delete_file", "args": {"path": {"glob": "*.txt"}}}], "`gated` says"),
        ([{"tool": "delete_file", "args": {"path": "./report.txt"}}], "another spelling"),
        (["delete_fiel"], "the rule names `delete_fiel`"),
        ([{"tool": "delete_file", "args": {"path": "a.tmp"}}, "ls"], None),
    ],
)
def test_a_gated_call_must_pause(gated, cause):
    result, _ = against(DELETE + DONE, gated=gated, policy=[APPROVE])
    assert result.passed if cause is None else fails_with(result, "policy", cause)
    assert against(ASKS, DONE, gated=gated, policy=[APPROVE])[0].passed


@pytest.mark.parametrize("file", ["signoff.yaml", "rules.yaml"])
def test_gated_entries_add_up_whatever_a_rule_says(project, file):
    project.write("rules.yaml", "policy: []")
    project.write(file, "gated: [get_weather]")
    scenario = {"url": "demo", "gated": ["ls"], "turns": [{"say": "weather"}]}
    scenario["policy"] = [{"tool": "get_weather"} | APPROVE]
    outcome = project.run(scenario, "--policy", "rules.yaml")
    assert (outcome.kinds, f"{file}:1: get_weather" in outcome.out) == (["policy"], True)


def test_a_gated_ui_action_waits_for_a_decision():
    result, requests = against(
        calls("where", {}), client_tools=[{"name": "where"}], gated=["where"]
    )
    assert fails_with(result, "unanswered", "nobody answered where")
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        ({"text": {"not": {"regex": "error"}}}, 'write `{search: "error"}`'),
        ({"no_calls": [{"args": {"path": {"regex": "report"}}}]}, 'write `{search: "report"}`'),
        ({"text": {"not": {"search": "error"}}}, "`text` is not as expected"),
        ({"calls": [{"args": {"path": "REPORT.txt"}}]}, "`calls` is not as expected"),
        ({"text": {"search": "err.r", "not": {"regex": "fault"}, "glob": "an *"}}, None),
        ({"no_calls": [{"args": {"path": "./report.txt"}}, "delete_fiel"]}, None),
    ],
)
def test_expectations_keep_the_plain_reading_except_for_a_negated_regex(expect, cause):
    result, _ = against(DELETE + returns("ok") + says("an error;\nsorry"), turn={"expect": expect})
    assert result.passed if cause is None else fails_with(result, "expectation", cause)
