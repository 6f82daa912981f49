import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests

from grader.services.base.site import open_site
from grader.settings import Settings
from grader.web.app import create_app
from tests.support.databases import on_sqlite
from tests.support.postgresql import Cluster
from tests.support.school import RIGHT, School
from tests.support.server import GRADER, serving, variables_for

TYPED = {"z": "［1，－1］", "h": "［1，0］", "y": "3"}


def signed(token):
    return {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 20}


@pytest.mark.slow
def test_an_acknowledged_attempt_survives_kill_9(settings, school):
    ada, bob = signed(school.account("ada").token), signed(school.account("bob").token)
    school.site.database.close()
    with serving(settings) as server:
        url = f"{server.url}/api/v1/exercises/mlp-forward/attempts"
        made = requests.post(url, json={"answers": TYPED}, **ada)
        server.kill()
    assert (made.status_code, made.json()["score"]) == (201, 1.0)
    with serving(settings) as server:
        url = server.url + made.headers["Location"]
        assert requests.get(url, **ada).json().items() >= made.json().items()
        assert requests.get(url, **bob).status_code == 404


@on_sqlite
def test_a_first_start_serves_past_idle_connections_and_holds_its_port(blank_settings):
    with serving(blank_settings, "--workers", "1") as server, ExitStack() as idle:
        port = urlsplit(server.url).port
        for _ in range(12):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert requests.get(f"{server.url}/readyz", timeout=4).json() == {"status": "ready"}
        second = subprocess.run(
            [GRADER, "serve", "--port", str(port)],
            env=os.environ | variables_for(blank_settings),
            capture_output=True,
            text=True,
            timeout=60,
        )
    assert second.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{port}" in second.stderr


@on_sqlite
@pytest.mark.slow
def test_500_connections_at_once_all_find_room_in_the_queue(settings):
    with serving(settings, "--workers", "1") as server, ExitStack() as opened:
        assert requests.get(f"{server.url}/healthz", timeout=30).ok
        # While the server accepts nothing, a connection beyond the backlog cannot be made.
        os.killpg(server.process.pid, signal.SIGSTOP)
        clients = []
        for _ in range(500):
            client = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 0.9)
            clients.append(opened.enter_context(client))
            client.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        os.killpg(server.process.pid, signal.SIGCONT)
        for client in clients:
            client.settimeout(30)
            assert client.recv(12).endswith(b" 200")
            client.close()


@pytest.mark.slow
def test_while_postgresql_is_away_clients_get_503_and_then_it_recovers(tmp_path):
    with Cluster() as cluster:
        site = open_site(Settings(tmp_path, cluster.create("grader")))
        app = create_app(site)
        ada, monitor = School(site, app).account("ada"), app.test_client()
        ada.practise(RIGHT)
        cluster.stop()
        for reply in (ada.practise(RIGHT, None), ada.practise(RIGHT, None), monitor.get("/readyz")):
            assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
        assert monitor.get("/healthz").status_code == 200
        cluster.start()
        assert len(ada.get("/attempts")["items"]) == 1
        site.database.close()


def test_marking_a_file_loads_no_server():
    code = (
        "import sys; from grader.cli.main import main; main.get_command(None, 'grade');"
        "print(*{'flask', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
