"""Rules as teams write them, on ordinary calls. A false alarm is a fault too."""

import pytest

from tests.support.rules import MATCH, MISS, outcome

EMAIL = "Hi Sam,\n\nYour order & its invoice <A100> are on their way; thanks!\n\nThe shop"

# What the rule does, its matcher for one argument, the call's value, and what must come of it.
SOUND = [
    ("approve", {"contains": "Your order"}, EMAIL, MATCH),
    ("approve", {"search": "(?i)invoice"}, EMAIL, MATCH),
    ("approve", {"not": {"contains": "password"}}, EMAIL, MATCH),
    ("approve", {"not": {"search": r"\d{16}"}}, EMAIL, MATCH),
    ("approve", {"glob": "Re: *"}, "Re: Friday's meeting (moved)", MATCH),
    ("approve", {"exists": True}, EMAIL, MATCH),
    ("reject", {"contains": "refund"}, EMAIL, MISS),
    ("reject", {"search": r"(?i)\bconfidential\b"}, EMAIL, MISS),
    ("reject", {"regex": ".*lawsuit.*"}, EMAIL, MISS),
    ("reject", {"glob": "URGENT*"}, "Not urgent, but please read", MISS),
    ("reject", "", EMAIL, MISS),
    ("approve", {"glob": "*@example.com"}, "sam@example.com", MATCH),
    ("approve", {"regex": r"[\w.]+@example\.com"}, "sam@example.org", MISS),
    ("reject", {"not": {"glob": "*@example.com"}}, "sam@example.com", MISS),
    ("reject", {"glob": "*@rival.test"}, "sam@example.com", MISS),
    ("reject", {"contains": "all@example.com"}, ["sam@example.com"], MISS),
    ("approve", {"regex": "(?i)select .*"}, "SELECT id FROM orders WHERE id = 7", MATCH),
    ("approve", {"glob": "SELECT *"}, "UPDATE orders SET paid = 1", MISS),
    ("approve", {"search": "^SELECT "}, "SELECT * FROM a\nWHERE b > 1;", MATCH),
    ("reject", {"search": r"(?i)\b(drop|truncate)\b"}, "SELECT dropped_at FROM a", MISS),
    ("reject", {"contains": "DELETE FROM"}, "SELECT deleted FROM a;", MISS),
    ("reject", {"regex": "(?i)drop .*"}, "select backdrop from scenes", MISS),
    ("reject", {"glob": "DROP *"}, "SELECT 1; SELECT 2", MISS),
    ("approve", {"glob": "https://example.com/*"}, "https://example.com/a/b?page=2", MATCH),
    ("approve", {"search": r"^https://example\.com/"}, "https://example.com/?a=1&b=2", MATCH),
    ("reject", {"glob": "http://*"}, "https://example.com/", MISS),
    ("reject", {"contains": "internal"}, "https://example.com/?a=1&b=2", MISS),
    ("reject", "https://example.com/admin", "https://example.com/admins", MISS),
    ("approve", {"glob": "src/*.py"}, "src/app/main.py", MATCH),
    ("approve", {"glob": "/tmp/*"}, "/tmp/my file..txt", MATCH),
    ("approve", {"not": {"glob": "*.lock"}}, "/srv/app/main.py", MATCH),
    ("reject", {"glob": "*.env"}, "docs/environment.md", MISS),
    ("reject", {"glob": "**/secrets/*"}, "src/not-secrets/a", MISS),
    ("reject", {"glob": "/etc/*"}, "etc/notes.txt", MISS),
    ("reject", "README.md", "docs/README.md", MISS),
    ("reject", "/", "/tmp", MISS),
    ("approve", {"command": ["git status", "npm test"]}, "git status -s && npm test", MATCH),
    ("approve", {"command": "grep"}, 'grep -rn "a|b$" src', MATCH),
    ("approve", {"glob": "pytest*"}, "pytest -k 'a and b' tests/", MATCH),
    ("reject", {"command": ["rm", "sudo"]}, "cat format.txt | wc -l > n", MISS),
    ("reject", {"command": "git push"}, "git pull && npm run push", MISS),
    ("reject", {"glob": "kubectl delete*"}, "kubectl get pods | grep delete", MISS),
    ("approve", {"lte": 50}, 49.99, MATCH),
    ("reject", {"gt": 1000}, 12, MISS),
    ("reject", True, False, MISS),
    ("reject", 0, 10, MISS),
    ("approve", {"not": True}, False, MATCH),
    ("reject", {"in": ["prod", "production"]}, "staging", MISS),
    ("reject", "main", "maintenance", MISS),
    ("reject", "main", "feature/main", MISS),
]

# These cannot be evaluated. Each has the words of its message, and the edit that those name.
DOUBTFUL = [
    ("approve", {"glob": "Hi *"}, EMAIL, "`contains`", {"contains": "Hi "}, MATCH),
    (
        "approve",
        {"regex": "SELECT .*"},
        "SELECT a FROM b WHERE c > 1",
        "`search`",
        {"search": "^SELECT "},
        MATCH,
    ),
    (
        "approve",
        {"glob": "https://a.test/*"},
        "https://a.test/?a=1&b=2",
        "`search`",
        {"search": r"^https://a\.test/"},
        MATCH,
    ),
    (
        "approve",
        {"glob": "git log*"},
        "git log | git log",
        "{command:",
        {"command": "git log"},
        MATCH,
    ),
]


@pytest.mark.parametrize(("do", "pattern", "value", "expected"), SOUND)
def test_a_sound_rule_raises_no_doubt(do, pattern, value, expected):
    assert outcome({"do": do, "args": {"x": pattern}}, {"x": value}) == expected


@pytest.mark.parametrize(("do", "pattern", "value", "advice", "edited", "expected"), DOUBTFUL)
def test_the_edit_that_a_doubt_names_settles_it(do, pattern, value, advice, edited, expected):
    assert advice in outcome({"do": do, "args": {"x": pattern}}, {"x": value})
    assert outcome({"do": do, "args": {"x": edited}}, {"x": value}) == expected


@pytest.mark.parametrize(
    ("pattern", "value"),
    [
        ({"command": "rm"}, "git rm --cached a"),
        ({"regex": "prod"}, "products"),
        ({"glob": "build/*"}, "/home/ci/build/a"),
        ({"contains": "DROP"}, "SELECT backdrop FROM scenes"),
    ],
)
def test_a_refusal_that_was_not_meant_for_the_call_is_settled_by_a_rule_before_it(pattern, value):
    rule = {"do": "reject", "args": {"x": pattern}}
    assert "put a rule that approves it before this one" in outcome(rule, {"x": value})
    assert outcome({"do": "approve", "args": {"x": value}}, {"x": value}, others=[rule]) == MATCH


def test_names_that_are_merely_alike():
    assert outcome({"do": "reject", "args": {"bcc": {"exists": True}}}, {"cc": "a"}) == MISS
    assert outcome({"do": "reject", "tool": "set_user"}, {}, "get_user") == MISS
    rule = {"do": "reject", "tool": "get_users"}
    assert "add a rule that names `get_user`" in outcome(rule, {}, "get_user")
    assert outcome(rule, {}, "get_user", [{"do": "approve", "tool": "get_user"}]) == MISS
