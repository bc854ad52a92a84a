from tests.support import ROOT
from tests.support.command import BIN

PYTEST = BIN / "pytest"


def test_scenarios_are_tests_only_with_the_flag_and_work_under_xdist(project):
    project.write("signoff.yaml", {"url": "demo"})
    project.write("s/good.yaml", {"turns": [{"say": "hi"}]})
    project.write("s/bad.yml", {"turns": [{"say": "hi", "expect": {"text": "bye"}}]})
    unflagged = project.signoff(program=PYTEST)
    assert (unflagged.code, "no tests ran" in unflagged.out) == (5, True)
    outcome = project.signoff("--signoff", "-n", 2, program=PYTEST)
    assert "1 failed, 1 passed" in outcome.out
    assert "s/bad.yml:1: `text` is not as expected" in outcome.out


def test_an_invalid_scenario_is_a_collection_error(project):
    project.write("a.yaml", "turn: []")
    outcome = project.signoff("--signoff", program=PYTEST)
    assert outcome.code == 2
    assert "did you mean `turns`" in outcome.out


def test_the_fixtures(run_scenario, converse):
    assert (
        run_scenario(ROOT / "scenarios" / "03-reject.yaml").turns[0].approvals[0].status
        == "rejected"
    )
    assert (
        converse("demo", "hi", "delete a.txt", policy=[{"do": "approve"}]).text
        == "I deleted a.txt."
    )


def test_the_fixture_fails_the_test_when_the_scenario_fails(project):
    project.write("a.yaml", {"url": "demo", "turns": [{"say": "delete a.txt"}]})
    project.write("test_it.py", "def test_it(run_scenario):\n    run_scenario('a.yaml')\n")
    outcome = project.signoff(program=PYTEST)
    assert outcome.code == 1
    assert "nobody answered delete_file" in outcome.out
