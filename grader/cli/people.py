"""`grader token`, `reset-link`, `roster` and `erase`, which manage accounts and members."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import click

from grader.errors import InputError, Message
from grader.rosters import COLUMN_USES, MAX_FILE_BYTES, Choices
from grader.services.base.paging import every_item
from grader.services.base.rights import OPERATOR, Caller, SiteRole
from grader.services.base.site import Site, open_site
from grader.services.coursework.enrolling import ImportOptions, import_roster
from grader.services.people import tokens
from grader.services.people.accounts import ensure_account, find_account
from grader.services.people.matching import SAME_NAME_CHOICES
from grader.services.people.personal_data import Erasure, erase_person
from grader.services.people.resets import reset_account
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


@click.command()
@click.argument("course")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--drop-missing", is_flag=True, help="Drop the students whom FILE does not list.")
@click.option("--encoding", help="Such as cp1252 or gb18030.  [default: detect it]")
@click.option(
    "--column",
    "--columns",
    "columns",
    multiple=True,
    metavar="HEADING=FIELD",
    help=f"What a column holds, by its heading or number: {', '.join(COLUMN_USES)}.",
)
@click.option(
    "--same-name",
    type=click.Choice(SAME_NAME_CHOICES),
    default="ask",
    show_default=True,
    help="Whether someone who has only a name in common with a member is that member.",
)
def roster(
    course: str, file: BinaryIO, encoding: str | None, columns: tuple[str, ...], **options: Any
) -> None:
    """Import a CSV, TSV or xlsx roster into a course."""
    site = open_site(Settings.from_environment())
    # One byte too many is enough for the reader to refuse the file.
    data, choices = file.read(MAX_FILE_BYTES + 1), Choices.from_text(encoding, ",".join(columns))
    done = import_roster(site, OPERATOR, course, data, ImportOptions(**options), choices)
    used = (f"{c.heading or c.number}={c.field}" for c in done.layout.columns if c.field)
    click.echo(f"encoding: {done.layout.encoding or 'xlsx'}")
    click.echo(f"columns: {', '.join(used)}")
    click.echo(f"ignored_columns: {', '.join(done.layout.ignored_columns) or 'none'}")
    for row in done.left_out:
        click.echo(f"left out: row {row.line}, {row.who} ({row.status})")
    for change in done.changes:
        if change.action != "unchanged":
            person = change.after
            click.echo(f"{change.action}\t{person.username}\t{person.role}\t{person.name or ''}")
    counts = ", ".join(f"{count} {action}" for action, count in done.counts.items())
    click.echo(f"Preview, nothing saved: {counts}." if done.dry_run else f"{counts}.")


@click.command()
@click.argument("username")
@click.option("--course", metavar="SLUG", help="Only their data in this course.")
@click.option("--id", "person_id", metavar="ID", help="Which one, if the name fits several people.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(username: str, course: str | None, person_id: str | None, yes: bool) -> None:
    """Erase a person, with their attempts and grades."""
    site = open_site(Settings.from_environment())
    planned = erase_person(site, OPERATOR, username, course, person_id, dry_run=True)
    for line in _consequences(planned):
        click.echo(line)
    if not yes:
        click.confirm(f"Erase {planned.person.label} for good?", abort=True)
    done = erase_person(site, OPERATOR, username, course, planned.person.id)
    click.echo(f"Erased {done.person.label}.")
    for slug in done.same_name_in:
        click.echo(f"{slug} also lists a {username}. If that is the same person, add --course.")


def _consequences(erasure: Erasure) -> Iterator[str]:
    person, ending = erasure.person, erasure.ending
    account = "the account; " if person.account else ""
    courses = ", ".join(person.courses) or "none"
    yield f"This erases {account}courses: {courses}; attempts: {erasure.attempts}."
    if ending.tokens:
        yield f"These tokens stop working: {', '.join(ending.tokens)}."
    if ending.invitations or ending.links:
        yield f"Unused links that stop working: {ending.invitations + ending.links}."
    for slug in erasure.left_without_instructor:
        yield f"{slug} is left with no instructor."
