"""Cost grows in step with the work.

Each test compares the CPU time of this thread, or a count, between two sizes.
"""

import gc
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff import parse_command_line, regexes
from signoff.core.effects import CallIndex
from signoff.protocol.patches import Patcher
from signoff.protocol.violation import Violation
from signoff.redaction import Redactor
from signoff.schemas import misfit
from signoff.testing import approval, calls, pauses, returns, says
from signoff.values import ABSENT, copy_of
from tests.support.library import APPROVE, ASKS, DONE, against, causes, fails_with, payloads
from tests.support.rules import MATCH, MISS, outcome
from tests.support.wire import Wire, run

BACKTRACKS = r"git (\w+ ?)*"
NEAR_MISS = "git " + "a" * 60 + "!"
TOO_LONG = "takes too long"


def cpu_seconds(work):
    gc.collect()
    gc.disable()  # its cost depends on what other tests have left behind
    try:
        started = time.thread_time()
        work()
        return time.thread_time() - started
    finally:
        gc.enable()


def growth(work_of_size, size):
    """How many times more each item costs at ten times the size: 1 if linear, 10 if quadratic."""
    work_of_size(2)()  # for the imports
    return cpu_seconds(work_of_size(size * 10)) / cpu_seconds(work_of_size(size)) / 10


def batch_of(paths):
    ids = [f"call-{n}" for n in range(len(paths))]
    proposed = [calls("delete", {"path": path}, id_) for path, id_ in zip(paths, ids, strict=True)]
    results = [returns("ok", id_) for id_ in ids]
    return run(*proposed, pauses(*map(approval, ids))), run(*results, says("Done."))


@pytest.mark.parametrize("do", ["approve", "reject"])
def test_turn_rules_in_another_order_than_their_calls(do):
    def work_of_size(size):
        paths = [f"{n}.txt" for n in range(size)]
        rules = [{"tool": "delete", "args": {"path": path}, "do": do} for path in reversed(paths)]
        runs = batch_of(paths)

        def work():
            result, _ = against(*runs, turn={"policy": rules})
            assert result.status == "passed", causes(result)

        return work

    assert growth(work_of_size, 80) < 2.5


def test_a_used_up_rule_is_not_looked_at_again(monkeypatch):
    looks = []
    monkeypatch.setattr(
        "signoff.core.rules.Rules._is_used_up",
        lambda rules, rule: looks.append(rule) or rules.uses[rule] > 0,
    )
    result, _ = against(*batch_of(range(200)), turn={"policy": [APPROVE] * 200})
    assert result.status == "passed"
    assert len(looks) < 5 * 200


@pytest.mark.parametrize("do", ["approve", "reject"])
@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("a.txt", "a.txt"),
        ("a.txt", "b.txt"),
        ("A.txt", " a.TXT"),
        ("a.txt", "/srv/x/../a.txt"),
        ("/home/me/a.txt", "~/a.txt"),
        ("rm a", "ls; rm a"),
        ("*.txt", "a.txt"),
        ("a.txt", ["a.txt"]),
        ("5", 5),
        (5, "5"),
        (5, 5.0),
        (1, True),
    ],
)
def test_a_rule_among_many_decides_as_it_does_alone(do, written, value):
    def decided(others):
        verdict = outcome({"do": do, "args": {"path": written}}, {"path": value}, others=others)
        return verdict if verdict in (MATCH, MISS) else "doubt"

    others = [{"do": do, "tool": "read", "args": {"path": f"other-{n}"}} for n in range(20)]
    assert decided(others) == decided([])


def test_finding_the_call_of_each_effect():
    def work_of_size(size):
        index = CallIndex()
        for n in range(size):
            index.add(n, "delete", {"path": f"dir/file{n}.txt"})

        def work():
            for n in range(size):
                assert index.best_for(f"delete dir/file{n}.txt") == [n]

        return work

    assert growth(work_of_size, 400) < 2.5


def test_what_is_known_to_be_secret_is_masked_in_one_pass():
    redactor, passes = Redactor(["ssn"]), []

    def redact(value):
        passes.append(value)
        return redactor.value(value)

    value = ["it is 123-45", {"ssn": "123-45"}]
    masked = redactor.thoroughly(redact, value)
    assert masked == ["it is [redacted]", {"ssn": "[redacted]"}]
    passes.clear()
    assert redactor.thoroughly(redact, value) == masked
    assert len(passes) == 1


@pytest.mark.parametrize("key", ["API-Key", r"api\u004bey", "api\u212aey"])
def test_a_key_is_found_in_any_spelling(key):
    assert "hunter2" not in Redactor(["api_key"]).text(f'{{"{key}": "hunter2"}}')


def test_a_secret_that_grows_with_each_snapshot_is_recorded(project):
    snapshots = [
        {"type": "STATE_SNAPSHOT", "snapshot": {"ssn": "1234" + "x" * n}} for n in range(1100)
    ]
    with Wire(run(*snapshots, says("Done."))) as wire:
        scenario = {"url": wire.url, "redact": ["ssn"], "turns": [{"say": "go"}]}
        assert project.run(scenario, "--record", "recorded").code == 0
    assert "1234x" not in project.read("recorded/scenario.json")


def test_a_long_list_of_calls_can_fail():
    made = [calls("read", {}, f"c{n}") + returns("ok", f"c{n}") for n in range(1200)]
    result, _ = against(run(*made), turn={"expect": {"calls": ["read"] * 1201}})
    assert fails_with(result, "expectation", "`calls` is not as expected")


@pytest.mark.parametrize(
    ("do", "matcher"),
    [
        ("approve", {"regex": BACKTRACKS}),
        ("approve", {"not": {"regex": BACKTRACKS}}),
        ("reject", {"search": f"{BACKTRACKS}$"}),
        ("reject", {"regex": f"{BACKTRACKS.upper().replace('W', 'w')}$"}),  # only in another case
        ("approve", {"regex": "git " + "a*" * 12}),
        ("approve", {"regex": "git " + "(a|a)" * 60}),
    ],
)
def test_a_rule_that_backtracks_for_ever_cannot_be_evaluated(do, matcher):
    with ThreadPoolExecutor() as off_the_main_thread:
        rule = {"do": do, "args": {"command": matcher}}
        verdict = off_the_main_thread.submit(outcome, rule, {"command": NEAR_MISS})
    assert TOO_LONG in verdict.result()


@pytest.mark.parametrize("matcher", [{"regex": BACKTRACKS}, {"not": {"regex": BACKTRACKS}}])
def test_an_expectation_that_backtracks_for_ever_fails(matcher):
    result, _ = against(says(NEAR_MISS), turn={"expect": {"text": matcher}})
    assert fails_with(result, "expectation", TOO_LONG)


@pytest.mark.parametrize("dialect", ["", "(?i)"])
def test_a_schema_that_backtracks_for_ever_fits_nothing(dialect):
    schema = {"pattern": f"{dialect}^{BACKTRACKS}$"}
    assert misfit("git log", schema) is None
    assert TOO_LONG in misfit(NEAR_MISS, schema)
    assert TOO_LONG in misfit(NEAR_MISS, {"not": schema})


def test_a_pattern_that_ran_out_of_time_still_matches_and_captures():
    pattern = r"git (?P<words>(\w+ ?)*)"
    with pytest.raises(regexes.Unfinished):
        regexes.fullmatch(pattern, NEAR_MISS)
    assert regexes.fullmatch(pattern, "git log é") == {"words": "log é"}
    assert regexes.fullmatch(pattern, "git e\u0301") is None  # as `re` reads \w


def test_a_pattern_that_cannot_be_run_approves_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    monkeypatch.setattr(regexes, "_idle_helpers", type(regexes._idle_helpers)(list))
    rule = APPROVE | {"args": {"path": {"regex": r"(re|port|\.txt)+"}}}
    result, requests = against(ASKS, DONE, policy=[rule])
    assert fails_with(result, "policy", "no process could run")
    assert not payloads(requests)


def test_the_narrow_reading_of_a_long_chain_has_one_time_limit():
    chain = "".join(f"ls d{n} && " for n in range(3000)) + "ls"
    rule = APPROVE | {"args": {"command": {"regex": r"(ls d\d+ && )*ls"}}}
    assert outcome(rule, {"command": "ls d1 && ls"}) == MATCH
    assert TOO_LONG in outcome(rule, {"command": chain})


@pytest.mark.parametrize(("piece", "size"), [("a", 100_000), (" #''", 1000)])
def test_a_long_shell_command(piece, size):
    def work_of_size(size):
        return lambda: parse_command_line.__wrapped__("echo " + piece * size)

    assert growth(work_of_size, size) < 3


@pytest.mark.parametrize(
    ("patch", "applies"),
    [
        ([{"op": "replace", "path": "/missing/a", "value": 1}], False),
        ([{"op": "copy", "from": "/missing", "path": "/b"}], False),
        ([{"op": "test", "path": "/rows", "value": []}], False),
        ([{"op": "add", "path": "/a", "value": 2}, {"op": "remove", "path": "/x/y"}], False),
        (
            [{"op": "add", "path": "/a", "value": 2}, {"op": "copy", "from": "/a", "path": "/b"}],
            True,
        ),
    ],
)
def test_a_patch_costs_the_same_in_a_large_state(patch, applies):
    def cost(rows):
        state = {"a": 1, "rows": [{"id": n} for n in range(rows)]}
        patcher = Patcher(lambda rule, message: None)

        def work():
            for _ in range(200):
                assert (patcher.apply(state, patch, "the state") is not ABSENT) == applies

        seconds = cpu_seconds(work)
        assert applies or state["a"] == 1
        return seconds

    cost(1)  # for the imports
    assert cost(10_000) < 5 * cost(10)


@pytest.mark.parametrize(
    "first",
    [
        {"op": "add", "path": "/rows/-", "value": 3},
        {"op": "add", "path": "/rows/0", "value": 3},
        {"op": "remove", "path": "/rows/0"},
        {"op": "remove", "path": "/a"},
        {"op": "replace", "path": "/rows/1", "value": 3},
        {"op": "copy", "from": "/rows", "path": "/b"},
        {"op": "move", "from": "/rows/0", "path": "/rows/1/id"},
        {"op": "move", "from": "/rows", "path": ""},
    ],
)
def test_a_patch_that_fails_is_taken_back(first):
    state = {"a": 1, "rows": [0, {"id": 1}, {"id": 2}]}
    before, patcher = copy_of(state), Patcher(lambda rule, message: None)
    assert patcher.apply(copy_of(state), [first], "the state") not in (ABSENT, before)
    assert patcher.apply(state, [first, {"op": "remove", "path": "/x"}], "the state") is ABSENT
    assert state == before


def test_a_copy_is_charged_for_what_earlier_operations_added():
    state = {}
    patch = [{"op": "add", "path": "/a", "value": ["x" * (1 << 20)]}]
    patch += [{"op": "copy", "from": "/a", "path": "/a/-"}] * 7
    with pytest.raises(Violation, match="may copy at most"):
        Patcher(lambda rule, message: None).apply(state, patch, "the state")
    assert state == {}
