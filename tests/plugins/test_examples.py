"""The examples of docs/plugins.md do what the page says."""

import json
import sqlite3
import time
from contextlib import closing
from zipfile import ZipFile

import pytest

from signoff.testing import ScriptedAgent, approval, calls, pauses, returns, says
from tests.support.docs import write_files
from tests.support.library import APPROVE, DONE, payloads

GO = {"turns": [{"say": "go"}]}


@pytest.fixture
def docs(project):
    write_files(project, "docs/plugins.md")
    return project


def test_the_toolkit_offers_what_it_finds_and_returns_a_picture(docs):
    with ZipFile(docs.folder / "album.zip", "w") as album:
        album.writestr("cat.png", b"hi")
    with ScriptedAgent(calls("show_picture", {"name": "cat.png"}), says("A cat.")) as agent:
        flags = ("--url", agent.url, "--plugin", "album.py", "--auto", "approve")
        assert docs.run(GO, *flags).code == 0
    [tool], [part] = agent.requests[0]["tools"], agent.requests[1]["messages"][-1]["content"]
    assert tool["parameters"]["properties"]["name"]["examples"] == ["cat.png"]
    assert (part["type"], part["source"]["value"]) == ("image", "aGk=")


def test_the_team_sees_the_whole_batch_and_is_named(docs):
    channel = docs.folder / "channel"
    channel.mkdir()
    docs.write("signoff.yaml", {"plugins": ["chatops.py"], "decision_timeout": 1200})
    with docs.started("chat", "demo", "-m", "delete a.txt b.txt", "--json", "r.json") as chat:
        while len(posts := sorted(channel.iterdir())) < 2 and chat.poll() is None:
            time.sleep(0.05)
        for post, reply in zip(posts, ["oncall yes", "lead no"], strict=True):
            docs.write("draft", reply).rename(post.with_suffix(".reply"))
        assert chat.wait(30) == 0
    [turn] = json.loads(docs.read("r.json"))["scenarios"][0]["turns"]
    assert [(each["status"], each["by"]) for each in turn["approvals"]] == [
        ("approved", "chatops:ask_the_team (oncall)"),
        ("rejected", "chatops:ask_the_team (lead)"),
    ]


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("select count(*) from orders where total > 5", [True]),
        ("with a as (select id from orders) delete from orders", [False]),
        ("vacuum", [False]),
        ("select 1; drop table orders", []),
    ],
)
def test_only_a_query_that_reads_is_approved(docs, query, sent):
    with ScriptedAgent(calls("run_sql", {"query": query}) + pauses(approval()), DONE) as agent:
        outcome = docs.signoff("run", "queries.yaml", "--url", agent.url)
    assert [each["approved"] for each in payloads(agent.requests)] == sent
    assert ("cannot be evaluated" in outcome.out) == (not sent)


def test_each_scenario_starts_from_an_empty_database(docs):
    def refund(request):
        with closing(sqlite3.connect(docs.folder / "shop.db")) as database, database:
            database.execute("insert into refunds values (5)")
        return returns("Refunded")

    asks = calls("issue_refund", {"amount": 5}) + pauses(approval())
    with ScriptedAgent(*[asks, refund] * 4) as agent:
        scenario = GO | {"url": agent.url, "plugins": ["shop.py"], "policy": [APPROVE]}
        assert "3 passed" in docs.run(scenario, "--repeat", 3, "--jobs", 3).out
        leak = docs.run(scenario | {"policy": [{"do": "reject"}]})
    assert (leak.kinds, "the database has 1 refunds" in leak.out) == (["expectation"], True)
