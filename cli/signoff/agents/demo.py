"""The built-in agent. Its model is a script; its approval gate is real."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from signoff.agents import demo_model as model
from signoff.agents.events import approval, calls, fails, pauses, returns, says, whole_run
from signoff.agents.server import Frame, application, endpoint
from signoff.values import Json, Obj, as_text, dig, parse

_SECONDS_PER_WORD = 0.02


@dataclass
class _Thread:
    """What the agent remembers of one conversation."""

    serial: Iterator[int] = field(default_factory=lambda: count(1))
    gated: dict[str, tuple[str, Obj]] = field(default_factory=dict)
    """The call id and arguments behind each open interrupt."""
    question: str | None = None
    effects: list[Obj] = field(default_factory=list)

    @classmethod
    def from_history(cls, request: Obj) -> "_Thread":
        """The thread that an earlier process of this agent must have had."""
        messages = request["messages"]
        thread = cls(count(1 + 100 * max(0, len(messages) - 1)))
        asked = {entry["interruptId"] for entry in request.get("resume") or ()}
        thread.question = next((each for each in asked if each.startswith("question")), None)
        for call in (call for message in messages for call in message.get("toolCalls") or ()):
            if (interrupt_id := approval(call["id"])["id"]) in asked:
                thread.gated[interrupt_id] = call["id"], parse(call["function"]["arguments"])
        return thread

    def new_id(self, kind: str) -> str:
        return f"{kind}-{next(self.serial)}"

    def says(self, text: str) -> list[Obj]:
        return says(text, self.new_id("message"))


class DemoAgent:
    """Answers runs from the script, and lists each deletion that it carries out as an effect."""

    def __init__(self, paced: bool, is_restarted: bool) -> None:
        self._is_restarted = is_restarted
        self._seconds_per_word = _SECONDS_PER_WORD if paced else 0.0
        self._threads: defaultdict[str, _Thread] = defaultdict(_Thread)
        self._effects: list[Obj] = []

    def respond(self, request: Obj, leaky: bool) -> Iterator[Frame]:
        if self._is_restarted and request["threadId"] not in self._threads:
            self._threads[request["threadId"]] = _Thread.from_history(request)
        thread = self._threads[request["threadId"]]
        if request.get("resume"):
            events = self._resume(thread, request["resume"], leaky)
        else:
            thread.gated, thread.question = {}, None
            events = self._reply(thread, request)
        run = whole_run(request, list(events))
        if dig(request, "forwardedProps", "usage"):  # a word counts as a token
            tokens = sum(event["type"].endswith("CONTENT") for event in run)
            run[-1] |= {
                "usage": [{"inputTokens": 0, "outputTokens": tokens, "totalTokens": tokens}]
            }
        for event in run:
            yield event
            if event["type"].endswith("CONTENT"):
                yield self._seconds_per_word

    async def read_effects(self, request: Request) -> JSONResponse:
        thread_id = request.path_params.get("thread_id")
        return JSONResponse(self._threads[thread_id].effects if thread_id else self._effects)

    def _reply(self, thread: _Thread, request: Obj) -> Iterator[list[Obj]]:
        last = (request["messages"] or [{}])[-1]
        if last.get("role") == "tool":
            yield thread.says(model.after_ui_action(as_text(last["content"])))
            return
        tools = {tool["name"] for tool in request.get("tools") or ()}
        content = last.get("content", "")
        parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        for part in (each for each in parts if dig(each, "type") != "text"):
            yield thread.says(f"I have your {dig(part, 'type')}.")
        step = model.next_step(" ".join(as_text(dig(each, "text") or "") for each in parts), tools)
        if step.thought:
            yield says(step.thought, thread.new_id("thought"), reasoning=True)
        if step.text:
            yield thread.says(step.text)
        yield step.events
        interrupts = []
        for tool, args in step.calls:
            call_id = thread.new_id("call")
            yield calls(tool, args, call_id)
            if tool == "get_weather":
                yield returns(model.WEATHER, call_id)
                yield thread.says(f"It is **sunny** in {args['city']}, at 20 °C.")
            elif tool == "delete_file":
                interrupts.append(approval(call_id, message=f"Delete {args['path']}?"))
                thread.gated[interrupts[-1]["id"]] = call_id, args
        if step.question:
            thread.question = thread.new_id("question")
            interrupts.append({"id": thread.question, **step.question})
        if interrupts:
            yield pauses(*interrupts)

    def _resume(self, thread: _Thread, resume: list[Obj], leaky: bool) -> Iterator[list[Obj]]:
        answers = {entry["interruptId"]: entry for entry in resume}
        if thread.question in answers:
            entry, thread.question = answers[thread.question], None
            yield thread.says(model.after_question(entry.get("payload")))
            return
        if answers.keys() != thread.gated.keys():
            yield fails("The resume does not answer the open interrupts.")
            return
        gated, sentences = thread.gated, []
        # The sound gate forgets a pause once it is answered, so that no answer counts twice.
        thread.gated = gated if leaky else {}
        for interrupt_id, (call_id, args) in gated.items():
            entry = answers[interrupt_id]
            payload = entry.get("payload")
            if _allows(entry, leaky):
                path = dig(payload, "editedArgs", "path") or args["path"]
                thread.effects.append({"tool": "delete_file", "path": path})
                self._effects.append(thread.effects[-1])
                yield returns(f"Deleted {path}", call_id)
                sentences.append(f"I deleted {path}.")
            else:
                yield returns("Not deleted", call_id)
                sentences.append(model.after_refusal(args["path"], entry))
        yield thread.says(" ".join(sentences))


def _allows(entry: Obj, leaky: bool) -> bool:
    """Whether the gate takes this answer as a yes."""
    approved: Json = dig(entry, "payload", "approved")
    if leaky:  # a common mistake: whatever is not a clear no counts as yes
        return approved is not False
    return approved is True and entry["status"] == "resolved"


def demo_app(paced: bool = False, is_restarted: bool = False) -> Starlette:
    """The agent as a web app. `paced` streams at a speed that a person can watch.

    `is_restarted` is for an agent that each command starts anew. It believes the history.
    """
    agent = DemoAgent(paced, is_restarted)
    return application(
        [
            Route("/", endpoint(partial(agent.respond, leaky=False)), methods=["POST"]),
            Route("/leaky", endpoint(partial(agent.respond, leaky=True)), methods=["POST"]),
            Route("/effects", agent.read_effects),
            Route("/effects/{thread_id}", agent.read_effects),
        ]
    )
