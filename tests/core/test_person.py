"""What is put to the person, and what their answers cover. The card itself is tested elsewhere."""

import asyncio

import pytest

from signoff import Decision
from signoff.plugins.loader import PluginLoader
from signoff.running.runner import run_alone
from signoff.running.session import Session
from signoff.scenario.cases import read_cases
from signoff.scenario.resolve import resolve
from signoff.scenario.sources import Options, inline
from signoff.testing import approval, calls, pauses, returns, says
from tests.support.library import APPROVE, REJECT, causes, payloads
from tests.support.wire import Wire, run

YES, NO = Decision("approved"), Decision("rejected")
ALWAYS = Decision("approved", always=True, may_vary=("note",))
FIRST = ("refund", {"amount": 60, "note": "a"})


@pytest.fixture
def attend(project):
    """Plays one pause for each call, with a person who gives these answers."""

    def play(proposals, answers, policy_file=(), **keys):
        asked, answers = [], iter(answers)

        async def person(block, objection):
            asked.append({"doubt": block.doubt, "against_yes": objection(YES)})
            return next(answers)

        def give_a_person(scenario_run):
            scenario_run.policy.person = person

        runs, result = [], []
        for n, (tool, args) in enumerate(proposals):
            runs.append(run(result, calls(tool, args, f"c{n}"), pauses(approval(f"c{n}"))))
            result = returns("ok", f"c{n}")
        with Wire(*runs, run(result, says("OK"))) as wire:
            file = project.write("a.yaml", {"url": wire.url, "turns": [{"say": "go"}]} | keys)
            rules = project.write("rules.yaml", {"policy": list(policy_file)})
            options = Options.load(inline("flags"), policy=rules)
            session = Session(options, attend=give_a_person)
            outcome = asyncio.run(
                run_alone(
                    asyncio.run(resolve(read_cases(file, options)[0], options, PluginLoader())),
                    session,
                )
            )
        assert causes(outcome) == ""
        return asked, [each["approved"] for each in payloads(wire.requests)]

    return play


@pytest.mark.parametrize(
    ("second", "is_asked"),
    [
        (("refund", {"amount": 60, "note": "b"}), False),
        (("refund", {"amount": 60}), False),
        (("refund", {"amount": 900_000, "note": "a"}), True),
        (("refund", {"amount": 60, "note": "a", "force": True}), True),
        (("charge", {"amount": 60, "note": "a"}), True),
    ],
)
def test_always_covers_only_what_may_vary(attend, second, is_asked):
    asked, sent = attend([FIRST, second], [ALWAYS, NO])
    assert (len(asked), sent) == (1 + is_asked, [True, not is_asked])


@pytest.mark.parametrize(
    "first",
    [
        YES,
        Decision("rejected", always=True),
        Decision("approved", edited_args={"amount": 1}, always=True),
    ],
)
def test_no_other_answer_covers_the_next_call(attend, first):
    assert attend([FIRST, FIRST], [first, NO])[1][1] is False


@pytest.mark.parametrize("where", ["policy", "policy_file"])
def test_a_doubt_is_put_to_the_person_each_time_with_its_reason(attend, where):
    rules = {"policy": [APPROVE]} | {where: [{"args": {"amount": "60"}} | REJECT, APPROVE]}
    asked, sent = attend([FIRST, FIRST], [ALWAYS, NO], **rules)
    assert sent == [True, False]
    assert all("in another type" in each["doubt"] for each in asked)


def test_a_person_can_approve_what_the_policy_file_asks_about(attend):
    policy_file = [{"tool": "refund", "do": "ask"}, REJECT]
    asked, sent = attend([FIRST], [YES], policy_file, policy=[APPROVE])
    assert (asked, sent) == ([{"doubt": None, "against_yes": None}], [True])


def test_but_not_what_it_refuses_however_a_doubt_is_settled(attend):
    policy_file = [{"args": {"amount": "60"}} | REJECT, REJECT]
    [question], sent = attend([FIRST], [YES], policy_file)
    assert (question["against_yes"].endswith("rules.yaml:1 refuses it"), sent) == (True, [False])


def test_always_does_not_outlast_the_policy_file(attend):
    proposals = [FIRST, ("refund", {"amount": 60, "note": "secret"})]
    policy_file = [{"args": {"note": "secret"}} | REJECT]
    asked, sent = attend(proposals, [ALWAYS, NO], policy_file, policy=[{"do": "ask"}])
    assert (len(asked), sent) == (2, [True, False])


def test_nobody_is_asked_about_what_a_rule_decided(attend):
    assert attend([FIRST], [], policy=[APPROVE]) == ([], [True])
