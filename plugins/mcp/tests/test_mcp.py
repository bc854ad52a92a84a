"""The plugin between a scripted agent and a real MCP server, which is server.py."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

import signoff
from signoff.testing import ScriptedAgent, calls, converse, says

SERVER = [sys.executable, str(Path(__file__).with_name("server.py"))]
APPROVE = [{"do": "approve"}]
TEXT = {"type": "text", "text": "Look:"}
IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


@pytest.fixture
def journal(tmp_path: Path) -> Iterator[Path]:
    """The server's notes. Whatever a test did, the server must be gone at its end."""
    path = tmp_path / "journal"
    yield path
    with pytest.raises(ProcessLookupError):
        os.kill(int(path.read_text().split()[1]), 0)


@pytest.fixture
def stdio(journal: Path) -> signoff.Obj:
    return {"command": SERVER, "env": {"JOURNAL": str(journal)}}


@pytest.fixture
def http(journal: Path) -> Iterator[signoff.Obj]:
    env = os.environ | {"JOURNAL": str(journal)}
    with subprocess.Popen([*SERVER, "--http"], env=env, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout
        yield {"url": run.stdout.readline().strip()}
        run.kill()


def use(
    settings: signoff.Obj, *wanted: tuple[str, signoff.Obj], policy: signoff.Json = APPROVE
) -> list[signoff.Obj]:
    """Have an agent make these calls, one after another. Gives the requests that it was sent."""
    replies = [calls(tool, args, f"call-{n}") for n, (tool, args) in enumerate(wanted)]
    with ScriptedAgent(*replies, says("Done.")) as agent:
        converse(agent.url, "go", plugins=["mcp"], settings={"mcp": settings}, policy=policy)
    return agent.requests


def results(requests: list[signoff.Obj]) -> list[signoff.Obj]:
    return [message for message in requests[-1]["messages"] if message["role"] == "tool"]


def media(kind: str, mime_type: str) -> signoff.Obj:
    return {"type": kind, "source": {"type": "data", "value": "AAAA", "mimeType": mime_type}}


def resource(**fields: str) -> signoff.Obj:
    return {"type": "resource", "resource": {"uri": "notes://a", **fields}}


def test_the_tools_of_every_page_are_declared_with_their_schemas(stdio: signoff.Obj) -> None:
    tools = use(stdio)[0]["tools"]
    assert [tool["name"] for tool in tools] == ["read_file", "echo", "refuse", "hang", "crash"]
    assert tools[0]["description"] == "Read a text file."
    assert tools[0]["parameters"]["required"] == ["path"]


def test_a_tool_that_claims_to_be_harmless_waits_too(stdio: signoff.Obj, journal: Path) -> None:
    with pytest.raises(signoff.UnansweredError):
        use(stdio, ("read_file", {"path": __file__}), policy=[])
    assert "call" not in journal.read_text()


def test_each_kind_of_content_reaches_the_agent(stdio: signoff.Obj) -> None:
    link = {"type": "resource_link", "name": "a", "uri": "notes://a"}
    link_as_text = '{"name":"a","uri":"notes://a","type":"resource_link"}'
    cases: list[tuple[signoff.Obj, signoff.Json]] = [
        ({"content": []}, ""),
        ({"content": [TEXT, resource(text="notes"), link]}, f"Look:\nnotes\n{link_as_text}"),
        ({"content": [], "structuredContent": {"é": 1}}, '{"é": 1}'),
        ({"content": [TEXT], "structuredContent": {"n": 1}}, "Look:"),
        ({"content": [TEXT, IMAGE]}, [TEXT, media("image", "image/png")]),
        (
            {"content": [IMAGE], "structuredContent": {"n": 1}},
            [{"type": "text", "text": '{"n": 1}'}, media("image", "image/png")],
        ),
        (
            {"content": [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}]},
            [media("audio", "audio/wav")],
        ),
        (
            {"content": [resource(blob="AAAA", mimeType="video/mp4"), resource(blob="AAAA")]},
            [media("video", "video/mp4"), media("document", "application/octet-stream")],
        ),
    ]
    sent = results(use(stdio, *(("echo", result) for result, _ in cases)))
    assert [each["content"] for each in sent] == [content for _, content in cases]


def test_the_model_hears_of_a_tools_error_and_goes_on(stdio: signoff.Obj, tmp_path: Path) -> None:
    (tmp_path / "menu.txt").write_text("soup")
    requests = use(
        stdio,
        ("read_file", {"path": str(tmp_path / "gone.txt")}),
        ("refuse", {"code": -32602}),
        ("echo", {"content": [], "isError": True}),
        ("read_file", {"path": str(tmp_path / "menu.txt")}),
    )
    errors = ["no such file", "not like that", "The tool failed, and did not say why.", None]
    assert [each.get("error") for each in results(requests)] == errors
    assert results(requests)[-1]["content"] == "soup"


def test_a_servers_internal_error_fails_the_turn(stdio: signoff.Obj) -> None:
    with pytest.raises(signoff.PluginError, match="the MCP server failed: not like that"):
        use(stdio, ("refuse", {"code": -32603}))


def test_a_server_that_dies_fails_this_turn_and_the_next(stdio: signoff.Obj) -> None:
    async def talk(url: str) -> None:
        keys: signoff.Obj = {"plugins": ["mcp"], "settings": {"mcp": stdio}, "policy": APPROVE}
        async with signoff.connect(url, **keys) as conversation:
            for _ in range(2):
                with pytest.raises(signoff.PluginError, match=r"\| \\u001b\[31mout of cheese"):
                    await conversation.send("go")

    echo = calls("echo", {"content": []}, "call-2")
    with ScriptedAgent(calls("crash", {}), says("Oh."), echo, says("Oh.")) as agent:
        asyncio.run(talk(agent.url))


def test_over_http_a_call_works_and_a_broken_connection_fails(http: signoff.Obj) -> None:
    assert results(use(http, ("echo", {"content": [TEXT]})))[0]["content"] == "Look:"
    with pytest.raises(signoff.PluginError, match="the MCP server failed"):
        use(http, ("crash", {}))


def test_the_servers_noise_goes_to_the_log(
    stdio: signoff.Obj, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    use(stdio | {"log": str(tmp_path / "log")})
    assert capfd.readouterr() == ("", "")
    log = (tmp_path / "log").read_text()
    assert "starting" in log
    assert "a banner" in log


def test_pages_without_an_end_stop_the_run(stdio: signoff.Obj) -> None:
    stdio["env"]["QUIRK"] = "circle"
    with pytest.raises(signoff.UsageError, match="go round in a circle"):
        use(stdio)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "`command` or its `url`"),
        ({"command": "server", "url": "http://server.invalid"}, "but not both"),
        ({"url": "http://server.invalid", "env": {"A": "b"}}, "`env` is for a `command`"),
        ({"command": "./no-such-server --flag"}, "No such file or directory: './no-such-server'"),
        ({"command": [sys.executable, "-c", "exit('no token')"]}, r"\| no token"),
    ],
)
def test_a_server_that_cannot_be_used_stops_the_run(settings: signoff.Obj, words: str) -> None:
    with pytest.raises(signoff.UsageError, match=words):
        use(settings)
