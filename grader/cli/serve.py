"""`grader serve`"""

import os
import shutil
import sys

import click

from grader.services.site import Site, open_site
from grader.settings import Settings
from grader.web.app import create_app
from grader.web.server import Server, listen

# Each worker has its own memory and connections; more than this is a choice to make knowingly.
_MOST_WORKERS_BY_DEFAULT = 4


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8000,
    show_default=True,
    type=click.IntRange(0, 65535),
    help="0 picks a free one.",
)
@click.option(
    "--workers", type=click.IntRange(min=1), help="Processes.  [default: one a core, up to 4]"
)
def serve(host: str, port: int, workers: int | None) -> None:
    """Migrate the database, then serve."""
    site = open_site(Settings.from_environment())
    for fault in site.catalogue.faults:
        click.echo(f"Warning: {fault}", err=True)
    listener = listen(host, port)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS_BY_DEFAULT)
    Server(create_app(site), listener, workers, lambda: _greet(site, address)).run()


def _greet(site: Site, address: str) -> None:
    grader = "grader" if shutil.which("grader") else sys.argv[0]
    url = site.settings.public_url or address
    click.echo(
        f"Serving at {address}. Ctrl+C stops it.\n\n"
        "Next, in another terminal, make a token and list the exercises:\n"
        f"  TOKEN=$({grader} token ada)\n"
        f'  curl -H "Authorization: Bearer $TOKEN" {url}/api/v1/exercises\n\n'
        f"The API describes itself at {url}/api/v1/openapi.json"
    )
