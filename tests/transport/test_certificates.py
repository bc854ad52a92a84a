"""Whom signoff trusts."""

import ssl

import pytest
import trustme

from signoff.testing import says
from signoff.transport import certificates
from tests.support.library import causes, play
from tests.support.wire import Wire, run

COMPANY, STRANGER = trustme.CA(), trustme.CA()


@pytest.fixture
def agent(project, monkeypatch):
    """A server with the company's certificate, and the two authorities in files."""
    project.write("company/ca.pem", COMPANY.cert_pem.bytes())
    project.write("stranger/ca.pem", STRANGER.cert_pem.bytes())
    project.write("notes.txt", "no certificate")
    monkeypatch.chdir(project.folder)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    COMPANY.issue_cert("127.0.0.1").configure_cert(tls)
    with Wire(run(says("Hi")), tls=tls) as wire:
        yield wire


def test_an_unknown_issuer_is_refused_with_the_way_forward(agent):
    assert "certificate verify failed: unknown issuer" in causes(play(agent.url))
    assert agent.requests == []


def test_the_systems_store_is_trusted_unless_a_variable_replaces_it(agent, monkeypatch):
    monkeypatch.setattr(certificates, "SYSTEM_BUNDLES", ["missing.pem", "company/ca.pem"])
    assert causes(play(agent.url)) == ""
    monkeypatch.setenv("SSL_CERT_FILE", "stranger/ca.pem")
    assert "certificate verify failed" in causes(play(agent.url))


@pytest.mark.parametrize(
    ("file", "folder"), [("company/ca.pem", "stranger"), ("stranger/ca.pem", "gone:company")]
)
def test_both_variables_count(agent, project, file, folder):
    scenario = {"url": agent.url, "turns": [{"say": "hi"}]}
    outcome = project.run(scenario, env={"SSL_CERT_FILE": file, "SSL_CERT_DIR": folder})
    assert outcome.code == 0, outcome.output


def test_a_trusted_certificate_must_still_name_the_host(agent, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "company/ca.pem")
    assert "Hostname mismatch" in causes(play(agent.url.replace("127.0.0.1", "localhost")))


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("SSL_CERT_FILE", "gone.pem", "No such file"),
        ("SSL_CERT_FILE", "company", "Is a directory"),
        ("SSL_CERT_FILE", "notes.txt", "not in PEM form"),
        ("SSL_CERT_DIR", "notes.txt", "not a folder"),
    ],
)
def test_a_wrong_variable_is_named(agent, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    cause = causes(play(agent.url))
    assert f"{variable} names {value}" in cause
    assert words in cause
