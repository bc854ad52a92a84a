"""GitLab keeps only the first of the tests that share a name."""

from xml.etree import ElementTree

import yaml

from tests.support import ROOT


def test_an_audit_of_two_pauses_on_one_tool_has_no_repeated_name(project):
    scenario = yaml.safe_load((ROOT / "scenarios/audit/sound-gate.yaml").read_text())
    project.write("a.yaml", scenario | {"turns": scenario["turns"] * 2})
    outcome = project.reported("audit", "a.yaml", "--yes", "--junit", "r.xml")
    cases = ElementTree.parse(project.folder / "r.xml").iter("testcase")
    names = [case.get("name") for case in cases]
    assert len(set(names)) == len(outcome.report["probes"])
    assert f"{names[0]} (2)" in names
