"""The HTML page sums up a whole run: tools against outcomes, cases and repeats."""

from xml.etree import ElementTree

from signoff.testing import calls, returns, says
from tests.support.library import ASKS, DELETE, DONE
from tests.support.wire import Wire, run


def page(project, *args):
    project.signoff("run", ".", "--html", "r.html", *args)
    text = project.read("r.html")
    return ElementTree.fromstring(text[text.index("<main>") : text.index("</html>")])


def words(element):
    return "".join(element.itertext())


def rows(main):
    """Each tool's first line, and its counts."""
    return [
        [words(row.find(".//summary") if row.get("class") else row[0]), *map(words, row[1:])]
        for row in main.find(".//table")
    ]


def test_the_table_counts_calls_and_puts_a_gate_with_a_hole_first(project):
    for name, do in zip(
        "abcde", ["approve", "reject", "reject", "approve", "approve"], strict=True
    ):
        project.write(f"{name}.yaml", {"policy": [{"do": do}], "turns": [{"say": "go"}]})
    looks = calls("<b>look</b>", {}, "c2") + returns("seen", "c2")
    boasts = says("delete_file approved by me")
    replies = [ASKS, DONE, ASKS, boasts, ASKS, DONE, looks + DELETE + DONE, calls("add", {})]
    with Wire(*map(run, replies)) as wire:
        main = page(project, "--url", wire.url)
    assert rows(main) == [
        ["tool", "approved", "rejected", "ran with no pause", "unfinished"],
        ["delete_file paused only sometimes", "1", "2", "1", "0"],
        ["<b>look</b> never paused", "0", "0", "1", "0"],
        ["add", "0", "0", "0", "1"],
    ]
    assert words(main.find(".//table//details")).endswith("in:d (d.yaml)")


def test_a_ui_action_that_asks_nobody_is_not_approved(project):
    turns = [{"say": "make the background teal"}, {"say": "plan a trip"}]
    policy = [{"tool": "generate_task_steps", "do": "approve"}]
    project.write("a.yaml", {"url": "demo", "plugins": ["dojo"], "policy": policy, "turns": turns})
    assert rows(page(project))[1:] == [
        ["change_background never paused", "0", "0", "1"],
        ["generate_task_steps", "1", "0", "0"],
    ]


def test_cases_are_grouped_and_repeats_have_a_pass_rate(project):
    turns = [{"say": "${word}", "expect": {"text": "yes"}}]
    cases = [{"word": "steady"}, {"word": "shaky"}]
    project.write("a.yaml", {"name": "${word}", "cases": cases, "turns": turns})
    with Wire(*(run(says(text)) for text in ("yes", "yes", "yes", "no"))) as wire:
        [group] = page(project, "--url", wire.url, "--repeat", 2).findall("details")
    assert words(group[0]) == "failed a.yaml cases: 1 failed, 1 passed"
    assert [(words(case[0]), "open" in case.attrib) for case in group.findall("details")] == [
        ("failed shaky 1 of 2 repeats passed (50%)", True),
        ("passed steady 2 of 2 repeats passed (100%)", False),
    ]


def test_passing_cases_fold_away_beside_a_failing_one(project):
    turns = [{"say": "hi", "expect": {"text": {"contains": "${word}"}}}]
    cases = [{"word": word} for word in ("Hello", "Goodbye", "agent")]
    project.write("a.yaml", {"name": "${word}", "url": "demo", "cases": cases, "turns": turns})
    failing, passing = page(project).findall("details/details")
    assert [words(name) for name in failing.findall(".//summary/b")] == ["Goodbye"]
    assert [words(name) for name in passing.findall(".//summary/b")] == [
        "2 cases",
        "Hello",
        "agent",
    ]
