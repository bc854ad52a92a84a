"""The recipes of docs/hosted.md, against a local server that notes what arrives."""

from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.support.library import ASKS, DONE
from tests.support.wire import Wire, run
from tests.test_docs import blocks

AGENTCORE, FOUNDRY = map(yaml.safe_load, blocks("docs/hosted.md", "yaml"))


def in_the_header(path, headers):
    return headers["x-amzn-bedrock-agentcore-runtime-session-id"]


def in_the_query(path, headers):
    return parse_qs(urlsplit(path).query)["agent_session_id"][0]


@pytest.mark.parametrize(
    ("recipe", "session"), [(AGENTCORE, in_the_header), (FOUNDRY, in_the_query)]
)
def test_a_pause_and_its_answer_share_a_session_and_conversations_do_not(project, recipe, session):
    project.write("signoff.yaml", recipe)
    scenario = {"turns": [{"say": "delete", "policy": [{"do": "approve"}]}]}
    with Wire(*[run(ASKS), run(DONE)] * 2) as wire:
        env = {"AGENT_URL": f"{wire.url}/agents/a%3Ab%2Fc", "AGENT_TOKEN": "s3cret-token"}
        outcome = project.run(scenario, "--repeat", 2, "--jobs", 1, env=env)
    assert outcome.code == 0, outcome.output

    first, _, second, _ = threads = [request["threadId"] for request in wire.requests]
    assert list(map(session, wire.paths, wire.headers)) == threads == [first, first, second, second]
    assert first != second
    assert {urlsplit(path).path for path in wire.paths} == {"/agents/a%3Ab%2Fc"}
    assert {headers["authorization"] for headers in wire.headers} == {"Bearer s3cret-token"}
