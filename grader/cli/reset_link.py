"""`grader reset-link`"""

import click

from grader.services.base.rights import OPERATOR
from grader.services.base.site import open_site
from grader.services.people.resets import reset_account
from grader.settings import Settings


@click.command("reset-link")
@click.argument("username")
@click.option(
    "--url",
    default="http://127.0.0.1:8000",
    show_default=True,
    help="The site's address, if GRADER_PUBLIC_URL is not set.",
)
def reset_link(username: str, url: str) -> None:
    """Print a one-time link that sets an account's password."""
    site = open_site(Settings.from_environment())
    link = reset_account(site, OPERATOR, username)
    click.echo(link.url(site.settings.public_url or url.rstrip("/")))
