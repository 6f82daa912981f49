"""`grader token`"""

import click

from grader.errors import InputError, Message
from grader.services.base.paging import every_item
from grader.services.base.rights import Caller, SiteRole
from grader.services.base.site import Site, open_site
from grader.services.people import tokens
from grader.services.people.accounts import ensure_account, find_account
from grader.settings import Settings


@click.command()
@click.argument("username")
@click.option(
    "--role",
    type=click.Choice([role.value for role in SiteRole]),
    help="A new account is a student; an old one keeps its role.",
)
@click.option("--name", default="", help="What the token is for.")
@click.option("--list", "listing", is_flag=True, help="List the account's tokens instead.")
@click.option("--revoke", metavar="ID|all", help="Revoke one of them, or all, instead.")
def token(username: str, role: str | None, name: str, listing: bool, revoke: str | None) -> None:
    """Print a new API token, making the account if need be."""
    if sum([listing, revoke is not None, bool(role or name)]) > 1:
        raise click.UsageError("--list and --revoke each go alone.")
    site = open_site(Settings.from_environment())
    if listing:
        _list(site, find_account(site, username))
    elif revoke is not None:
        _revoke(site, find_account(site, username), revoke)
    else:
        account = ensure_account(site, username, SiteRole(role) if role else None)
        click.echo(tokens.issue_token(site, account, name).secret)


def _list(site: Site, account: Caller) -> None:
    for found in every_item(lambda paging: tokens.list_tokens(site, account, paging)):
        state = "revoked" if found.revoked_at else "active"
        click.echo(f"{found.id}\t{found.created_at:%Y-%m-%d %H:%M} UTC\t{state}\t{found.name}")


def _revoke(site: Site, account: Caller, which: str) -> None:
    if which == "all":
        click.echo(f"Tokens revoked: {tokens.revoke_all_tokens(site, account)}")
    elif which.isdecimal():
        tokens.revoke_token(site, account, int(which))
        click.echo(f"Token {which} is revoked.")
    else:
        raise InputError({"--revoke": Message("Give an id from --list, or the word all.")})
