"""The outbound guard. Requests go to our own servers; other addresses are only classified."""

import gzip
import socket
import ssl
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event, Thread

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from flask import Flask, redirect, request

from grader import lti
from grader.lti.outbound import Outbound, check_addresses, system_resolver
from grader.lti.protocol import origin_of
from tests.lti.small_tool import LOCAL, loopback, tool_key
from tests.support.lms.loopback import serve

DEFAULT = lti.OutboundPolicy()
PUBLIC = ["1.2.3.4", "2400::1", "::ffff:1.2.3.4", "64:ff9b::102:304"]
PRIVATE = [
    *("127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.0.1", "100.64.0.1", "::1", "fd00::1"),
    *("fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
]
RESERVED = ["0.0.0.0", "::", "169.254.0.1", "fe80::1", "224.0.0.1", "240.0.0.1", "::10.0.0.1"]


def get(url, policy=LOCAL, resolver=loopback):
    return Outbound(policy, resolver).send(url, [origin_of(url)])


def verdict(addresses, policy):
    try:
        check_addresses("lms.test", addresses, policy)
    except lti.Refused as error:
        return error.cause
    return "allowed"


@pytest.fixture
def app():
    app = Flask(__name__)
    app.add_url_rule("/", "echo", lambda: dict(request.headers))
    return app


@pytest.fixture
def port(app):
    with serve(app) as port:
        yield port


@pytest.fixture
def certificate(tmp_path):
    """A file that vouches for lms.test, and a server context that presents it."""
    pem, now = tool_key(1).private_pem.encode(), datetime.now(UTC)
    key = serialization.load_pem_private_key(pem, None, unsafe_skip_rsa_key_validation=True)
    name, day = x509.Name.from_rfc4514_string("CN=lms.test"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("lms.test")]), False)
    file = tmp_path / "lms.pem"
    signed = builder.sign(key, hashes.SHA256())
    file.write_bytes(signed.public_bytes(serialization.Encoding.PEM) + pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return str(file), context


@contextmanager
def raw_server(opening, drip=b"", tls=None):
    """Answers one request with `opening`, then with `drip` for up to four seconds."""

    def answer():
        with suppress(OSError):
            peer = listener.accept()[0]
            with tls.wrap_socket(peer, server_side=True) if tls else peer as peer:
                peer.recv(4096)
                peer.sendall(opening)
                for _ in range(200 if drip else 0):
                    peer.sendall(drip)
                    time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(5)
        thread = Thread(target=answer)
        thread.start()
        yield f"{'https' if tls else 'http'}://lms.test:{listener.getsockname()[1]}/"
        thread.join()


@pytest.mark.parametrize(
    ("addresses", "by_default", "with_setting"),
    [
        (PUBLIC, "allowed", "allowed"),
        (PRIVATE, "private_address", "allowed"),
        (RESERVED, "reserved_address", "reserved_address"),
    ],
)
def test_addresses_are_classified(addresses, by_default, with_setting):
    found = {a: (verdict([a], DEFAULT), verdict([a], LOCAL)) for a in addresses}
    assert found == dict.fromkeys(addresses, (by_default, with_setting))


def test_one_private_address_among_public_ones_refuses_the_name():
    assert verdict([*PUBLIC, "127.0.0.1"], DEFAULT) == "private_address"


@pytest.mark.parametrize(
    ("url", "policy", "cause"),
    [
        ("https://lms.test:{}/", DEFAULT, "private_address"),
        ("http://lms.test:{}/", replace(DEFAULT, allow_http=True), "private_address"),
        ("http://lms.test:{}/", replace(DEFAULT, allow_private=True), "plain_http"),
        ("http://other.test:{}/", LOCAL, "foreign_address"),
        ("http://lms.test.other.test:{}/", LOCAL, "foreign_address"),
        ("http://lms.test:{0}@other.test:{0}/", LOCAL, "foreign_address"),
        ("http://other.test\\@lms.test:{}/", LOCAL, "foreign_address"),
        ("http://lms.test:{}/\r\nHost: other", LOCAL, "foreign_address"),
        ("ftp://lms.test:{}/", LOCAL, "foreign_address"),
        ("http://[lms.test:{}/", LOCAL, "foreign_address"),
    ],
)
def test_a_refusal_comes_before_any_socket(port, monkeypatch, url, policy, cause):
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("a socket was opened"))
    origins = [f"{scheme}://lms.test:{port}" for scheme in ("http", "https")]
    with pytest.raises(lti.Refused, match=f"^{cause}:"):
        Outbound(policy, loopback).send(url.format(port), origins)


def test_the_system_resolver_is_guarded_too(port, connections):
    url = f"http://127.0.0.1:{port}/"
    with pytest.raises(lti.Refused, match=r"^private_address:"):
        get(url, replace(DEFAULT, allow_http=True), system_resolver)
    assert not connections
    assert get(url, LOCAL, system_resolver).status == 200


def test_another_port_is_another_origin(app, port, connections):
    with serve(app) as other, pytest.raises(lti.Refused, match=r"^foreign_address:"):
        Outbound(LOCAL, loopback).send(f"http://lms.test:{other}/", [f"http://lms.test:{port}"])
    assert not connections


def test_the_checked_address_is_the_one_connected_to(port, connections, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a second look-up"))
    answers = [["127.0.0.1"]]
    echoed = get(f"http://lms.test:{port}/", resolver=lambda _: answers.pop()).json(None)
    assert connections == [("127.0.0.1", port)]
    assert (echoed["Host"], echoed["User-Agent"]) == (f"lms.test:{port}", "stepwise-grader")


def test_proxy_variables_and_netrc_are_ignored(app, port, connections, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login operator password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with serve(app) as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy}")
        assert "Authorization" not in get(f"http://lms.test:{port}/").json(None)
    assert connections == [("127.0.0.1", port)]


def test_a_redirect_is_not_followed(app, port, connections):
    with serve(app) as elsewhere:
        app.add_url_rule("/moved", "moved", lambda: redirect(f"http://127.0.0.1:{elsewhere}/", 307))
        with pytest.raises(lti.TryLater, match=r"^redirected:"):
            get(f"http://lms.test:{port}/moved").json(None)
    assert connections == [("127.0.0.1", port)]


def test_https_checks_the_certificate_against_the_name(app, certificate, monkeypatch):
    ca_file, context = certificate
    trusting = lti.OutboundPolicy(allow_private=True, ca_file=ca_file)
    with serve(app, context) as port:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a second look-up"))
        assert get(f"https://lms.test:{port}/", trusting).status == 200
        for host, policy in (("other.test", trusting), ("lms.test", LOCAL)):
            with pytest.raises(lti.TryLater, match=r"^tls:"):
                get(f"https://{host}:{port}/", policy)


def test_the_size_limit_counts_unpacked_bytes(app, port):
    app.add_url_rule("/<int:size>", "plain", lambda size: b"x" * size)
    app.add_url_rule("/z", "z", lambda: (gzip.compress(b"x" * 10**5), {"Content-Encoding": "gzip"}))
    small = replace(LOCAL, max_bytes=1000)
    assert len(get(f"http://lms.test:{port}/1000", small).body) == 1000
    for path in ("1001", "z"):
        with pytest.raises(lti.Refused, match=r"^too_large:"):
            get(f"http://lms.test:{port}/{path}", small)


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_reply_is_cut_off_on_time(certificate, opening, secure):
    ca_file, context = certificate
    with raw_server(opening, b"x", context if secure else None) as url:
        began = time.monotonic()
        with pytest.raises(lti.TryLater, match=r"^timeout:"):
            get(url, replace(LOCAL, max_seconds=0.3, ca_file=ca_file))
        assert time.monotonic() - began < 3


def test_a_slow_look_up_counts_towards_the_time(port):
    finished = Event()
    with pytest.raises(lti.TryLater, match=r"^timeout:"):
        get(
            f"http://lms.test:{port}/", replace(LOCAL, max_seconds=0.05), lambda _: finished.wait(5)
        )
    finished.set()


@pytest.mark.parametrize("sent", [b"", b"hello", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}"])
def test_a_broken_reply_can_be_tried_again(sent):
    with raw_server(sent) as url, pytest.raises(lti.TryLater, match=r"^unreachable:"):
        get(url)


def test_a_closed_port_or_an_unknown_name_can_be_tried_again():
    def unknown(_host):
        raise socket.gaierror

    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        for resolver in (loopback, unknown):
            with pytest.raises(lti.TryLater, match=r"^unreachable:"):
                get(f"http://lms.test:{held.getsockname()[1]}/", resolver=resolver)
