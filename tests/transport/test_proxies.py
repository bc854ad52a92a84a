"""Proxy variables. No request here can leave this machine."""

import os
import select
import socket
import ssl
from contextlib import contextmanager

import httpx
import pytest
import trustme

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


@contextmanager
def tunnel_to(agent, tls=None):
    """A proxy that leads every CONNECT to this agent."""

    def connect(request):
        request.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        request.close_connection = True
        with socket.create_connection(("127.0.0.1", httpx.URL(agent.url).port)) as far:
            other_end = {far: request.connection, request.connection: far}
            while True:
                ready = select.select(list(other_end), [], [])[0][0]
                if not (data := ready.recv(1 << 16)):
                    return
                other_end[ready].sendall(data)

    with Wire(connect, tls=tls) as proxy:
        yield proxy


@pytest.mark.parametrize("proxy_has_tls", [False, True])
def test_https_goes_through_a_tunnel_and_only_the_proxy_gets_its_login(env, project, proxy_has_tls):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("agent.invalid", "127.0.0.1").configure_cert(tls)
    env("SSL_CERT_FILE", str(project.write("ca.pem", authority.cert_pem.bytes())))
    long = "word " * 200_000
    with (
        Wire(run(says(long)), tls=tls) as agent,
        tunnel_to(agent, tls if proxy_has_tls else None) as proxy,
    ):
        env("HTTPS_PROXY", proxy.url.replace("://", "://me:hunter22@"))
        result = play("https://agent.invalid/run", turns=[{"say": "hi"}] * 2)
    assert (causes(result), result.turns[1].text == long) == ("", True)
    assert (proxy.paths, agent.paths) == (["agent.invalid:443"], ["/run"] * 2)
    logins = [each.headers[0]["proxy-authorization"] for each in (proxy, agent)]
    assert logins == ["Basic bWU6aHVudGVyMjI=", None]


def test_a_proxy_that_refuses_the_tunnel_is_named(env):
    with Wire(lambda r: r.reply(b"", 407)) as proxy:
        env("HTTPS_PROXY", proxy.url)
        assert "the proxy answered 407" in causes(play("https://agent.invalid/run"))


def test_an_unusable_variable_is_named(env):
    env("ALL_PROXY", "socks5://127.0.0.1:1")
    assert fails_with(play(FAR), "transport", "ALL_PROXY must hold an http:// or https:// URL")
