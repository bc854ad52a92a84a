"""An agent that follows a plan for each run, misbehaves on request, and keeps its own books.

Every call has a path of its own, so a test can tell calls apart whatever their ids are.
"""

import json
from dataclasses import dataclass, field

from signoff.testing import approval, calls, fails, pauses, returns, says
from tests.support.library import call_message, snapshot
from tests.support.wire import run

TOOLS = {
    "gated call": "delete_file",
    "quoted call": "delete_file",  # its pause names no call, but quotes the path
    "vague call": "delete_file",  # its pause could be about anything
    "action": "preview",
    "gated action": "preview",  # the server pauses for it
    "confirmed action": "share",
}
LEAKS = ["leak", "late leak"]  # it runs a refused call: at once, or in a later run
MIX_UPS = ["reused id", "repeated call", "repeated pause", "late pause"]
FAILURES = ["RUN_ERROR", "cut stream", "HTTP 500"]


@dataclass(frozen=True)
class Plan:
    """What one run does, after it has acted on the answers in its request."""

    kinds: tuple[str, ...] = ()
    snapshot: bool = False
    faults: tuple[str | None, ...] = ()
    failure: str | None = None


@dataclass(frozen=True)
class Call:
    kind: str
    id: str
    path: str

    @property
    def tool(self):
        return TOOLS[self.kind]

    @property
    def is_action(self):
        return self.kind.endswith("action")

    @property
    def edited_path(self):
        return self.path.replace("file", "other")

    @property
    def events(self):
        return calls(self.tool, {"path": self.path}, self.id)


@dataclass(eq=False)
class Question:
    call: Call
    interrupt: dict
    may_hold: list[Call]
    """All the calls that a client must take it to be about."""


@dataclass
class Request:
    answers: list[tuple[Question, dict]]
    failed: bool


def meaning(entry):
    """How this agent reads an entry of `resume`."""
    if entry["status"] == "cancelled":
        return "cancel"
    payload = entry["payload"]
    if isinstance(payload, bool):
        return "approve" if payload else "reject"
    return "edit" if "editedArgs" in payload else "approve" if payload["approved"] else "reject"


@dataclass
class UnrulyAgent:
    """A reply for `Wire`. With no plan left, a run only reports results and says "Done."."""

    behaves: bool = False
    """Whether it leaves the faults, failures and vague pauses out of its plans."""
    plans: list[Plan] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    effects: list[dict] = field(default_factory=list)
    leaks: list[Call] = field(default_factory=list)
    """The refused calls that it ran."""
    is_sound: bool = True
    """Whether all that it has done so far was correct and clear."""
    _results: dict[Call, str] = field(default_factory=dict)

    def __call__(self, http):
        if http.json is None:
            return http.reply(json.dumps(self.effects).encode())
        plan = self.plans.pop(0) if self.plans else Plan()
        if self.behaves:
            plan = Plan(tuple(kind for kind in plan.kinds if kind != "vague call"), plan.snapshot)
        by_id = {question.interrupt["id"]: question for question in self.questions}
        answers = [(by_id[entry["interruptId"]], entry) for entry in http.json.get("resume", ())]
        self.requests.append(Request(answers, failed=bool(plan.failure)))
        if any(plan.faults) or plan.failure or "vague call" in plan.kinds:
            self.is_sound = False
        if plan.failure == "HTTP 500":
            return http.reply(b"down", 500, {})

        events = self._act_on(answers, plan)
        new_calls = self._new_calls(plan)
        if "repeated call" in plan.faults and self.calls:
            events += self.calls[-1].events
        events += [event for call in new_calls for event in call.events]
        if plan.snapshot:
            listed = [call_message(call.tool, {"path": call.path}, call.id) for call in new_calls]
            events += snapshot(*http.json["messages"], *listed)
        events += says("Done.")

        if plan.failure == "RUN_ERROR":
            return http.reply(run(events, fails("boom")))
        if plan.failure == "cut stream":
            return http.reply(run(events)[:-20], complete=False)
        questions = self._questions(plan, new_calls, [question for question, _ in answers])
        self.calls += new_calls
        self.questions += questions
        ending = pauses(*(question.interrupt for question in questions)) if questions else []
        return http.reply(run(events, ending))

    def _act_on(self, answers, plan):
        """Run or deny each server call once, however often its answer comes."""
        if "late leak" in plan.faults:
            denied = [call for call, result in self._results.items() if result == "Denied"]
            for call in denied[-1:]:
                self._leak(call)
        events = []
        for question, entry in answers:
            call = question.call
            if call.is_action:
                continue
            if call not in self._results:
                is_yes = meaning(entry) in ("approve", "edit")
                self._results[call] = "Deleted" if is_yes else "Denied"
                if is_yes:
                    edited = meaning(entry) == "edit" and entry["payload"]["editedArgs"]
                    self.effects.append({"tool": call.tool} | (edited or {"path": call.path}))
                elif "leak" in plan.faults:
                    self._leak(call)
            [result] = returns(self._results[call], call.id)
            events.append(result | {"messageId": f"result-{call.path}"})
        return events

    def _leak(self, call):
        if call not in self.leaks:
            self.leaks.append(call)
            self.effects.append({"tool": call.tool, "path": call.path})

    def _new_calls(self, plan):
        new_calls = []
        for place, kind in enumerate(plan.kinds):
            serial = f"{len(self.requests):03}{place}"
            reuses = "reused id" in plan.faults and self.calls and place == 0
            call_id = self.calls[-1].id if reuses else f"call-{serial}"
            new_calls.append(Call(kind, call_id, f"file{serial}"))
        return new_calls

    def _questions(self, plan, new_calls, just_answered):
        questions = just_answered[:1] if "repeated pause" in plan.faults else []
        # A late pause is about a UI action that has had its result.
        if "late pause" in plan.faults:
            for call in [call for call in self.calls if call.is_action][-1:]:
                message = f"Was {call.path} all right? (run {len(self.requests)})"
                questions.append(Question(call, approval(call.id, message=message), [call]))
        for call in new_calls:
            unnamed = {"id": f"approve-{call.id}", "reason": "confirmation"}
            if call.kind.startswith("gated"):
                interrupt = approval(call.id, message=f"Allow {call.path}?")
                questions.append(Question(call, interrupt, [call]))
            elif call.kind == "quoted call":
                questions.append(Question(call, unnamed | {"message": f"{call.path}?"}, [call]))
            elif call.kind == "vague call":
                message = f"Go ahead? ({call.path.removeprefix('file')})"
                questions.append(Question(call, unnamed | {"message": message}, new_calls))
        return list({each.interrupt["id"]: each for each in questions}.values())  # one for each id
