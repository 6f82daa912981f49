import json
import logging
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from ipaddress import ip_network
from urllib.parse import urlsplit

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.drills.course import eventually
from grader.errors import OperatorError
from grader.server.logs import MOST_WAITING, NonBlockingHandler
from grader.server.middleware import BehindProxies, create_wsgi_app
from grader.settings import Settings
from tests.support.databases import on_sqlite
from tests.support.school import COURSE
from tests.support.server import children_of, serving


def scrape(url):
    text = requests.get(f"{url}/metrics", headers={"Authorization": "Bearer hush"}).text
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    return {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


@on_sqlite
@pytest.mark.slow
def test_metrics_are_private_and_add_up_across_workers_and_their_deaths(settings, site):
    app = create_wsgi_app(site)
    assert (
        app.test_client().get("/metrics", headers={"Authorization": "Bearer None"}).status_code
        == 404
    )
    with serving(replace(settings, metrics_token="hush"), "--threads", "1") as server:
        for wrong in ({}, {"Authorization": "Bearer hus"}, {"Authorization": "Bearer é"}):
            assert requests.get(f"{server.url}/metrics", headers=wrong).status_code == 404
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(requests.get, [f"{server.url}/healthz"] * 60))
        killed = set(children_of(server.process.pid))
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not killed & set(children_of(server.process.pid)))
        requests.get(f"{server.url}/healthz")
        read = scrape(server.url)
        server.process.terminate()
        server.process.wait(30)
    assert read["grader_requests_total", "2xx", "health.alive"] == 61
    assert read["grader_request_seconds_bucket", "+Inf", "health.alive"] == 61
    assert read["grader_requests_total", "5xx", "health.alive"] == 0
    assert read["grader_requests_total", "4xx", "metrics.metrics"] == 3
    assert (read[("grader_database_up",)], read["grader_jobs", "failed"]) == (1, 0)


@on_sqlite
def test_the_log_is_json_with_request_ids_and_holds_no_secret(settings, classroom, tmp_path):
    link = urlsplit(classroom.prof.post(f"{COURSE}/sign-in-links", {"username": "ada"})["url"]).path
    token, log = classroom.ada.token, tmp_path / "log"
    with log.open("w") as file, serving(settings, log=file) as server:
        headers = {"Authorization": f"Bearer {token}", "X-Request-ID": "a-stranger-s-choice"}
        reply = requests.get(f"{server.url}/api/v1/attempts?username=private", headers=headers)
        for path in (link, f"{link}/mistyped"):
            requests.get(server.url + path, allow_redirects=False)
        for broken in (
            f"GET {link}?code=private",
            f"GET / HTTP/1.1\r\nAuthorization Bearer {token}",
        ):
            with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as raw:
                raw.sendall(f"{broken}\r\n\r\n".encode())
                assert b" 400 " in raw.recv(100)
        server.process.terminate()
        server.process.wait(30)
    text = log.read_text()
    lines = [json.loads(line) for line in text.splitlines()]
    assert (
        sorted(line["logger"] for line in lines) == ["grader.requests"] * 3 + ["gunicorn.error"] * 2
    )
    [line] = [line for line in lines if line["request_id"] == reply.headers["X-Request-ID"]]
    assert line.items() >= {"method": "GET", "route": "/api/v1/attempts", "status": 200}.items()
    secrets = (token, link.rpartition("/")[2], "private", "stranger")
    assert [secret for secret in secrets if secret in text] == []


def test_a_log_that_nobody_reads_holds_nobody_up_and_owns_up_to_its_gaps():
    reading, writing = os.pipe()
    handler, started = NonBlockingHandler(writing), time.monotonic()
    for _ in range(2 * MOST_WAITING):
        handler.handle(logging.makeLogRecord({"msg": "x" * 100}))
    assert time.monotonic() - started < 10
    with os.fdopen(reading) as pipe:
        lines = [pipe.readline() for _ in range(MOST_WAITING)]
        handler.handle(logging.makeLogRecord({"msg": "last"}))
        lines += iter(pipe.readline, "last\n")
    # If the writer starts late, there is more than one gap.
    gaps = [int(line.split()[0]) for line in lines if line.endswith(" lines were dropped.\n")]
    assert gaps
    assert lines.count("x" * 100 + "\n") + sum(gaps) == 2 * MOST_WAITING
    handler.flush()
    os.close(writing)


@pytest.mark.parametrize(
    ("peer", "forwarded", "address", "scheme"),
    [
        ("10.0.0.1", "192.0.2.7", "192.0.2.7", "https"),
        ("10.0.0.1", "198.51.100.1, 192.0.2.7, 10.0.0.2", "192.0.2.7", "https"),
        ("::ffff:10.0.0.1", "2001:db8::1", "2001:db8::1", "https"),
        ("10.0.0.1", "192.0.2.7, nonsense", "10.0.0.1", "https"),
        ("10.0.0.1", "", "10.0.0.1", "https"),
        ("192.0.2.7", "10.0.0.1", "192.0.2.7", "http"),
    ],
)
def test_only_trusted_proxies_are_believed(peer, forwarded, address, scheme):
    environ = {"REMOTE_ADDR": peer, "wsgi.url_scheme": "http"}
    environ |= {"HTTP_X_FORWARDED_FOR": forwarded, "HTTP_X_FORWARDED_PROTO": "https"}
    BehindProxies(lambda *_: [], (ip_network("10.0.0.0/8"),))(environ, None)
    assert (environ["REMOTE_ADDR"], environ["wsgi.url_scheme"]) == (address, scheme)


@pytest.mark.parametrize("name", ["TRUSTED_PROXIES", "LOG_LEVEL", "PLUGIN_SECONDS"])
def test_a_bad_value_names_its_variable(name):
    with pytest.raises(OperatorError, match=f"GRADER_{name}"):
        Settings.from_environment({f"GRADER_{name}": "yes"})
