"""Proxy variables. No request here can leave this machine."""

import os
import socket

import httpx
import pytest

from signoff.testing import says
from signoff.transport.proxies import proxy_for
from tests.support.command import free_port
from tests.support.library import causes, fails_with, play
from tests.support.wire import Wire, run

FAR = "http://agent.invalid/run"


@pytest.fixture(autouse=True)
def env(monkeypatch):
    """Sets variables. Also refuses to look up any name but localhost."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *args, **options):
        assert host in ("localhost", "127.0.0.1"), f"{host} was reached directly"
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


def test_the_proxy_gets_other_hosts_requests_and_none_for_this_machine(env):
    with Wire(run(says("by proxy"))) as proxy, Wire(run(says("direct"))) as agent:
        env("HTTP_PROXY", proxy.url)
        assert play(FAR).turns[0].text == "by proxy"
        assert play(agent.url).turns[0].text == "direct"
        assert play(agent.url.replace("127.0.0.1", "localhost")).turns[0].text == "direct"
        assert "scripted" in play("demo").turns[0].text
    assert proxy.paths == [FAR]


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("LOCALHOST.", "", True),
        ("app.localhost", "", True),
        ("127.8.9.1:8000", "", True),
        ("[::1]", "", True),
        ("[::ffff:127.0.0.1]", "", True),
        ("0.0.0.0", "", True),
        ("localhost.example", "", False),
        ("notlocalhost", "", False),
        ("127.0.0.1.example", "", False),
        ("192.0.2.7:8000", "a.example, 192.0.2.0/24", True),
        ("192.0.2.7", "192.0.2.1/24", True),
        ("192.0.2.200", "192.0.2.0/25,2001:db8::/32,junk/9", False),
        ("[2001:db8::7]", "2001:db8::/32", True),
        ("[2001:db8::7]:81", "2001:db8::7", True),
        ("[2001:db8::7]:81", "[2001:db8::7]:81", True),
        ("a.corp.example", "*.corp.example", True),
        ("a.corp.example", "x.example .CORP.example", True),
        ("acorp.example", "corp.example", False),
        ("corp.example", "corp.example:80", True),
        ("corp.example:81", "corp.example:80", False),
        ("corp.example", "x.example,*", True),
    ],
)
def test_which_hosts_are_reached_directly(env, host, no_proxy, is_direct):
    env("HTTP_PROXY", "127.0.0.1:1")
    env("NO_PROXY", no_proxy)
    assert (proxy_for(httpx.URL(f"http://{host}")) is None) == is_direct


@pytest.mark.parametrize("url", [FAR, FAR.replace("http", "https")])
def test_a_proxy_that_is_down_is_named_without_its_password(env, url):
    address = f"127.0.0.1:{free_port()}"
    env("ALL_PROXY", f"http://me:hunter22@{address}")
    assert fails_with(
        play(url),
        "transport",
        f"no answer from {url} (through the proxy http://{address}): "
        "connection refused. Is the proxy running?",
    )


def test_a_refusal_names_the_proxy_that_it_may_have_come_from(env):
    with Wire(lambda r: r.reply(b"", 502)) as proxy:
        env("HTTP_PROXY", proxy.url)
        assert f"{FAR} (through the proxy {proxy.url}) answered 502" in causes(play(FAR))


def test_an_unusable_variable_is_named(env):
    env("ALL_PROXY", "socks5://127.0.0.1:1")
    assert fails_with(play(FAR), "transport", "ALL_PROXY must hold an http:// or https:// URL")
