"""A real nginx, with all its files in one folder."""

import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

from benchmarks.drills.course import eventually
from tests.support.manual import code_blocks
from tests.support.programs import need_program

_FRAME = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    {site}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def nginx(folder, site):
    (folder / "nginx.conf").write_text(_FRAME.format(site=site))
    process = subprocess.Popen(
        [need_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    )
    try:
        # It writes this file once it listens.
        eventually(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
        assert process.poll() is None, "nginx did not start."
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def documented_nginx(folder, server, leave_out=()):
    """The manual's example in front of a server, without TLS. Gives its address."""
    [site], port = code_blocks("docs/operations.md", "nginx"), free_port()
    unwanted = ("ssl_certificate", "access_log", *leave_out)
    site = "\n".join(line for line in site.splitlines() if not line.strip().startswith(unwanted))
    site = site.replace("127.0.0.1:8000", urlsplit(server.url).netloc)
    with nginx(folder, site.replace("listen 443 ssl", f"listen 127.0.0.1:{port}")):
        yield f"http://127.0.0.1:{port}"
