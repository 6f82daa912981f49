"""`grader serve` and `worker`, the commands that keep running."""

import os

import click

from grader.server.logs import start_site
from grader.server.processes import Server, listen
from grader.services.base.site import Site, tune_garbage_collector
from grader.services.people.links import Link
from grader.services.people.resets import issue_setup_link
from grader.services.worker import work

# Each worker has its own memory and connections, so the operator must ask for more.
_MOST_WORKERS_BY_DEFAULT = 4
_MOST_WORKERS = 256
_MOST_THREADS = 16  # each needs one of its worker's connections to the database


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
    "--workers",
    type=click.IntRange(1, _MOST_WORKERS),
    help="Processes.  [default: one a core, up to 4]",
)
@click.option(
    "--threads",
    default=4,
    show_default=True,
    type=click.IntRange(1, _MOST_THREADS),
    help="Requests at once in each process. Use 1 only behind a proxy such as nginx.",
)
def serve(host: str, port: int, workers: int | None, threads: int) -> None:
    """Migrate the database, then serve."""
    site = start_site()
    listener = listen(host, port)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    workers = workers or min(os.cpu_count() or 1, _MOST_WORKERS_BY_DEFAULT)
    setup = issue_setup_link(site)
    # The workers are forked, and must not share the connection that this opened.
    site.database.close()
    Server(site, listener, workers, threads, lambda: _greet(site, address, setup)).run()


def _greet(site: Site, address: str, setup: Link | None) -> None:
    url = site.settings.public_url or address
    if setup is None:
        next_step = f"Sign in at {url}/login"
    else:
        next_step = f"Create the first administrator at this one-time link:\n  {setup.url(url)}"
    click.echo(
        f"Serving at {address}. Ctrl+C stops it.\n\n{next_step}\n\n"
        f"For scripts, `grader token NAME` makes a token. The API: {url}/api/v1/openapi.json"
    )


@click.command()
def worker() -> None:
    """Run background jobs, without serving."""
    site = start_site()
    tune_garbage_collector()
    click.echo("Waiting for jobs. Ctrl+C stops it.")
    work(site)
