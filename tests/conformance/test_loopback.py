"""The network guard, around stand-ins: nothing here opens a socket."""

import socket
from types import SimpleNamespace

import pytest

from thalovant_conformance.running import loopback

TCP = SimpleNamespace(family=socket.AF_INET)


def echo(*args):
    return args[-1]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", b"localhost", "::1", "::ffff:7f00:1"])
def test_loopback_passes(host):
    assert loopback.guard_sending(echo)(TCP, (host, 80)) == (host, 80)
    assert loopback.guard_lookup(echo)(host) == host


@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1", "x.invalid", "127.0.0.1.invalid"])
def test_anything_else_is_refused(host):
    with pytest.raises(OSError, match="loopback-only"):
        loopback.guard_sending(echo)(TCP, b"datagram", (host, 80))
    with pytest.raises(OSError, match="loopback-only"):
        loopback.guard_binding(echo)(TCP, (host, 80))
    with pytest.raises(socket.gaierror):
        loopback.guard_lookup(echo)(host)


@pytest.mark.parametrize("host", ["", "0.0.0.0"])
def test_every_interface_becomes_loopback(host):
    assert loopback.guard_binding(echo)(TCP, (host, 8181)) == ("127.0.0.1", 8181)


def test_named_peer_alone_is_let_through(monkeypatch):
    monkeypatch.setenv(loopback.PEER_SETTING, "192.0.2.1 8181")
    stream, datagram = (
        SimpleNamespace(family=socket.AF_INET, type=kind)
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
    )
    send = loopback.guard_sending(echo)

    assert send(stream, ("192.0.2.1", 8181)) == ("192.0.2.1", 8181)
    for sender, peer in (
        (stream, ("192.0.2.1", 818)),
        (stream, ("192.0.2.11", 8181)),
        (datagram, ("192.0.2.1", 8181)),
    ):
        with pytest.raises(OSError, match="loopback-only"):
            send(sender, peer)
