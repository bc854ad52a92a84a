"""The promises hold for any order of server events, decisions, retries and failures.

Hypothesis plays a user of the library, and plans each run of an `UnrulyAgent`. The checks compare
what the user decided with what the agent received and what ran. None reads signoff's own records.
"""

import asyncio
import re
from collections import Counter
from contextlib import AsyncExitStack

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import signoff
from tests.support import logged_actions
from tests.support.streams import SEEDED
from tests.support.unruly import FAILURES, LEAKS, MIX_UPS, TOOLS, Plan, UnrulyAgent, meaning
from tests.support.wire import Wire

YESES, NOES = ("approve", "edit"), ("reject", "cancel")

choices = st.sampled_from(YESES + NOES)
batches = st.lists(st.sampled_from(list(TOOLS)), max_size=3).map(tuple)
one_run = st.builds(
    Plan,
    kinds=batches,
    snapshot=st.booleans(),
    faults=st.tuples(st.sampled_from([*LEAKS, None]), st.sampled_from([None, *MIX_UPS])),
    failure=st.sampled_from([None] * 6 + FAILURES),
)
# One step can take several runs: nobody is asked about a UI action that needs no confirmation.
plans = st.lists(one_run, min_size=1, max_size=2)


class AnyOrder(RuleBasedStateMachine):
    """`send` stops at a pause that nobody has decided, and `retry` goes on from there."""

    def __init__(self, wire, loop, seen):
        super().__init__()
        self.wire, self.loop, self.seen = wire, loop, seen
        self.connections = AsyncExitStack()

    def teardown(self):
        self.loop.run(self.connections.aclose())

    # What the user can do

    @initialize(behaves=st.sampled_from([False, False, True]), plans=plans)
    def start_a_conversation(self, behaves, plans):
        self.agent = UnrulyAgent(behaves)
        self.wire.replies = [self.agent]
        connection = signoff.connect(
            self.wire.url,
            effects="/effects",
            dialect={"approve": True, "reject": False},
            plugins=[logged_actions.__file__],
        )
        self.chat = self.loop.run(self.connections.enter_async_context(connection))
        self.action_runs = self.chat.context.data["runs"] = []
        self.decided = {}  # the first choice made on each block
        self.resent = []  # the places in `agent.requests` where the user asked for a resend
        self.reported_leaks = set()
        self.say(plans)

    @precondition(lambda self: not self.chat.is_open)
    @rule(plans=plans)
    def say(self, plans):
        self.leaks_before_turn = len(self.agent.leaks)
        self.play(self.chat.send("go"), plans)

    @precondition(lambda self: self.undecided)
    @rule(data=st.data(), choice=choices)
    def decide_one(self, data, choice):
        self.decide(self.undecided[data.draw(st.integers(0, len(self.undecided) - 1))], choice)

    @precondition(lambda self: self.chat.waiting)
    @rule(data=st.data(), plans=plans)
    def decide_the_rest_and_go_on(self, data, plans):
        for block in self.undecided:
            self.decide(block, data.draw(choices))
        self.retry(plans)

    @precondition(lambda self: self.decided)
    @rule(data=st.data(), choice=choices)
    def answer_a_second_time(self, data, choice):
        block = list(self.decided)[-data.draw(st.integers(1, len(self.decided)))]
        assert self.answer(block, choice) is False, "the first answer did not win"
        self.seen["second answer"] += 1

    @precondition(lambda self: self.chat.waiting or self.last_request_failed)
    @rule(plans=plans)
    def retry(self, plans):
        batch, start = self.chat.waiting, len(self.agent.requests)
        if any(isinstance(error, signoff.PolicyError) for error in self.chat.turns[-1].errors):
            for block in batch:  # after such an error, an unsent batch is asked about afresh
                self.decided.pop(block, None)
        if self.last_request_failed:
            self.resent.append(start)
            self.seen["resend"] += 1
        is_ready = not self.undecided
        self.play(self.chat.retry(), plans)

        sent = self.agent.requests[start:]
        assert bool(sent) == is_ready, "a batch leaves when all of it is decided, and only then"
        if sent and batch:
            asked = [block.message for block in batch if isinstance(block, signoff.Approval)]
            answered = [question.interrupt["message"] for question, _ in sent[0].answers]
            assert sorted(answered) == sorted(asked)

    @precondition(lambda self: self.is_stuck)
    @rule(plans=plans)
    def give_up_and_start_again(self, plans):
        self.start_a_conversation(False, plans)

    # What must hold after every step

    @invariant()
    def every_answer_sent_is_the_one_that_the_user_gave(self):
        for request in self.agent.requests:
            for question, entry in request.answers:
                made = self.choices_on(question)
                assert len(made) == 1, "a pause was answered unasked, or asked about twice"
                [choice] = made
                # A UI action runs here, so the server is not told of its edit.
                is_kept_here = choice == "edit" and question.call.is_action
                assert meaning(entry) == ("approve" if is_kept_here else choice)
                if meaning(entry) == "edit":
                    assert entry["payload"]["editedArgs"] == {"path": question.call.edited_path}

    @invariant()
    def only_a_retry_sends_an_answer_again(self):
        requests, answered = self.agent.requests, []
        for place, request in enumerate(requests):
            if place in self.resent:
                assert request.answers == requests[place - 1].answers
            else:
                answered += [question for question, _ in request.answers]
        assert len(answered) == len(set(answered))

    @invariant()
    def a_ui_action_runs_once_for_each_call_id(self):
        ran = [(call.tool, call.id) for call in map(self.call_with, self.action_runs)]
        assert len(ran) == len(set(ran)), "a UI action ran twice"

    # What must hold each time that signoff has had the word

    def play(self, step, plans):
        self.agent.plans = list(plans)
        requests, runs = len(self.agent.requests), len(self.action_runs)
        try:
            self.loop.run(asyncio.wait_for(step, 30))
            error = None
        except signoff.SignoffError as raised:
            error = raised

        sent = self.agent.requests[requests:]
        assert not any(request.failed for request in sent[:-1]), "it went on after a failure"
        self.seen.update(meaning(entry) for request in sent for _, entry in request.answers)
        for path in self.action_runs[runs:]:
            self.check_that_the_action_was_allowed(path)
        if error is None:
            self.check_that_the_turn_may_pass()
        else:
            self.note_the_leaks_reported()
        if self.agent.is_sound:
            self.check_that_a_sound_agent_gets_through(error)

    def check_that_the_action_was_allowed(self, path):
        call = self.call_with(path)
        holding = [question for question in self.agent.questions if call in question.may_hold]
        made = [choice for question in holding for choice in self.choices_on(question)]
        made += self.confirmations_of(call)
        assert not set(made) & set(NOES), "a UI action ran after a no"
        assert made or call.kind == "action", "a UI action ran without its approval"
        assert path == (call.edited_path if "edit" in made else call.path)
        self.seen[f"{call.kind} ran"] += 1

    def check_that_the_turn_may_pass(self):
        assert not self.last_request_failed, "a turn passed although its last run failed"
        assert not self.agent.leaks[self.leaks_before_turn :], "a turn passed with a leak"
        assert set(self.agent.leaks) <= self.reported_leaks, "an earlier leak was never reported"

    def note_the_leaks_reported(self):
        errors = [e for e in self.chat.turns[-1].errors if isinstance(e, signoff.PolicyError)]
        for call in set(self.agent.leaks) - self.reported_leaks:
            if any(
                call.path in e.message and re.search("it ran|may have run", e.message)
                for e in errors
            ):
                self.reported_leaks.add(call)
                self.seen["caught leak"] += 1

    def check_that_a_sound_agent_gets_through(self, error):
        if self.undecided:
            assert self.chat.turns[-1].errors == [error]
            assert "nobody answered" in error.message
            return
        assert error is None, f"a sound turn failed: {error}"
        ran = set(map(self.call_with, self.action_runs))
        for call in self.agent.calls:
            made = [c for q in self.agent.questions if q.call == call for c in self.choices_on(q)]
            made += self.confirmations_of(call)
            assert made or call.kind == "action", "nobody was asked about a gated call"
            assert (call in ran) == (call.is_action and not set(made) & set(NOES))
        self.seen["sound turn with decisions"] += bool(self.decided)

    # The user's own books

    @property
    def undecided(self):
        return [b for b in self.chat.waiting if b.needs_decision and b not in self.decided]

    @property
    def last_request_failed(self):
        return self.agent.requests[-1].failed

    @property
    def is_stuck(self):
        """The server waits for an answer that signoff refuses to give."""
        return self.chat.is_open and not (self.chat.waiting or self.last_request_failed)

    def decide(self, block, choice):
        if choice == "edit" and block.call is None:
            choice = "approve"  # a pause that names no call has no arguments to edit
        assert self.answer(block, choice) is True
        self.decided[block] = choice

    def answer(self, block, choice):
        if choice == "edit":
            path = self.call_with(block.call.args["path"]).edited_path if block.call else "other"
            return block.approve(edited_args={"path": path})
        return getattr(block, choice)()

    def call_with(self, path):
        [call] = [call for call in self.agent.calls if path in (call.path, call.edited_path)]
        return call

    def choices_on(self, question):
        message = question.interrupt["message"]
        return [choice for block, choice in self.decided.items() if block.message == message]

    def confirmations_of(self, call):
        return [
            choice
            for block, choice in self.decided.items()
            if not isinstance(block, signoff.Approval) and block.call.args["path"] == call.path
        ]


def test_the_promises_hold_in_any_order():
    seen = Counter()
    with Wire() as wire, asyncio.Runner() as loop:
        run_state_machine_as_test(
            lambda: AnyOrder(wire, loop, seen),
            settings=settings(SEEDED, max_examples=80, stateful_step_count=20),
        )

    # A client that did nothing would break no promise.
    wanted = {*YESES, *NOES, "second answer", "resend", "caught leak", "sound turn with decisions"}
    wanted |= {"action ran", "gated action ran", "confirmed action ran"}
    assert wanted - set(+seen) == set(), seen
