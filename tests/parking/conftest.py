import json
from copy import copy
from dataclasses import dataclass, field

import pytest

from signoff.testing import approval, calls, pauses, returns, says
from tests.support.wire import Wire, run


@dataclass
class Agent:
    """Asks about each file that a message names, and runs what is approved as often as it is."""

    project: object
    url: str = ""
    ran: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    interrupt: dict = field(default_factory=dict)
    on_answer: object = None
    """Stands in for the reply to the next answer."""

    def respond(self, request):
        self.requests.append(copy(request))  # a connection reuses its handler
        if not (resume := request.json.get("resume")):
            return request.reply(run(self._reply(request.json["messages"][-1]["content"].split())))
        if self.on_answer:
            instead, self.on_answer = self.on_answer, None
            return instead(request)
        paths = {entry["interruptId"].removeprefix("approve-"): entry for entry in resume}
        self.ran += [
            path for path, entry in paths.items() if entry.get("payload", {}).get("approved")
        ]
        return request.reply(run(*(returns("OK", path) for path in paths), says("Done.", "done")))

    def _reply(self, words):
        paths = [word for word in words if "." in word]
        events = [event for path in paths for event in calls("delete_file", {"path": path}, path)]
        events += calls("paint", {}, "paint-1") if "paint" in words else []
        asks = [approval(path, **self.interrupt) for path in paths]
        return events + pauses(*asks) if paths else says("Hello.", f"m{len(self.requests)}")

    def park(self, message, *args, **options):
        """Parks a message in p.json, and gives the ids that wait."""
        command = ("chat", self.url, "--park", "p.json", "-m", message, *args)
        outcome = self.project.signoff(*command, **options)
        assert outcome.code == 4, outcome.output
        return self.waiting()

    def waiting(self):
        return [entry["id"] for entry in json.loads(self.project.read("p.json"))["pending"]]

    def resume(self, *args, **options):
        return self.project.signoff("resume", "p.json", *args, **options)


@pytest.fixture
def agent(project):
    agent = Agent(project)
    with Wire(agent.respond) as wire:
        agent.url = wire.url
        yield agent
