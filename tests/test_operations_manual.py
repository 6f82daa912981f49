"""The operator's pages name everything, and their examples run."""

import json
import re
import shlex
import subprocess
from dataclasses import replace
from ipaddress import ip_network
from urllib.parse import urlsplit

import click
import pytest
import requests

from benchmarks.drills.course import eventually
from grader.cli.main import main
from tests.support.databases import on_sqlite
from tests.support.manual import ROOT, code_blocks
from tests.support.nginx import free_port, nginx
from tests.support.programs import need_program
from tests.support.server import GRADER, serving

PAGE = "docs/operations.md"


def commands(group, prefix="grader"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def test_the_table_of_settings_is_exactly_those_that_the_code_names():
    source = "".join(file.read_text() for file in (ROOT / "grader").rglob("*.py"))
    listed = re.findall(r"^\| `(GRADER_\w+)` \|", (ROOT / PAGE).read_text(), re.MULTILINE)
    assert set(listed) == set(re.findall(r"GRADER_[A-Z_]+", source))


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in commands(main) if not re.search(rf"{name}(?![\w-])", manual)] == []


def test_systemd_accepts_the_unit(tmp_path):
    [unit] = code_blocks(PAGE, "ini")
    (tmp_path / "grader.service").write_text(unit.replace("/opt/grader/bin/grader", str(GRADER)))
    verify = [need_program("systemd-analyze"), "verify", tmp_path / "grader.service"]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert (done.returncode, "grader.service" in done.stderr) == (0, False), done.stderr


@pytest.fixture
def certificate(tmp_path):
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=grader"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run([need_program("openssl"), *command.split()], cwd=tmp_path, check=True)
    return tmp_path / "fullchain.pem"


@on_sqlite
def test_behind_the_page_s_nginx_addresses_and_scheme_are_right(
    settings, classroom, certificate, tmp_path
):
    [site], [unit] = code_blocks(PAGE, "nginx"), code_blocks(PAGE, "ini")
    options = shlex.split(re.search(r"ExecStart=\S+ serve (.*)", unit)[1])
    trusted = ip_network(re.search(r"GRADER_TRUSTED_PROXIES=(\S+)", unit)[1])
    settings = replace(settings, trusted_proxies=(trusted,), metrics_token="hush")
    log, port = tmp_path / "log", free_port()
    with log.open("w") as file, serving(settings, *options, log=file) as server:
        site = site.replace("127.0.0.1:8000", urlsplit(server.url).netloc)
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
        site = site.replace("/var/log/nginx", str(tmp_path))
        with nginx(tmp_path, site.replace("/etc/ssl/grader", str(tmp_path))):
            url, client = f"https://127.0.0.1:{port}", requests.Session()
            client.trust_env, client.verify = False, str(certificate)
            # From another loopback address than the proxy's own.
            client.adapters["https://"].init_poolmanager(1, 1, source_address=("127.0.0.9", 0))
            client.headers["Authorization"] = f"Bearer {classroom.prof.token}"
            client.headers["X-Forwarded-For"] = "127.0.0.66"
            made = client.post(f"{url}/api/v1/courses/nn/sign-in-links", json={"username": "ada"})
            assert made.json()["url"].startswith(f"{url}/")
            assert "Secure" in client.get(f"{url}/login").headers["Set-Cookie"]
            roster = b"email\nada@example.edu\n" + b" " * 50_000 + b"\n" * 2**20
            sent = client.post(f"{url}/api/v1/courses/nn/roster?dry_run=true", roster)
            assert sent.headers["Content-Type"].endswith("json")
            assert sent.status_code != 413
            secret = {"Authorization": "Bearer hush"}
            assert client.get(f"{url}/metrics", headers=secret).status_code == 404
            assert requests.get(f"{server.url}/metrics", headers=secret).status_code == 200
        eventually(lambda: made.headers["X-Request-ID"] in log.read_text())
    lines = {line["request_id"]: line for line in map(json.loads, log.read_text().splitlines())}
    assert re.fullmatch("[0-9a-f]{32}", made.headers["X-Request-ID"]), "It is nginx's own id."
    assert lines[made.headers["X-Request-ID"]]["address"] == "127.0.0.9"
