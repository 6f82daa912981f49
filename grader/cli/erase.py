"""`grader erase`"""

import click

from grader.services.base.rights import OPERATOR
from grader.services.base.site import open_site
from grader.services.people.personal_data import Erasure, erase_person
from grader.settings import Settings


@click.command()
@click.argument("username")
@click.option("--course", metavar="SLUG", help="Only their enrolment in this course.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(username: str, course: str | None, yes: bool) -> None:
    """Erase a person, with their attempts and grades."""
    site = open_site(Settings.from_environment())
    if not yes:
        planned = erase_person(site, OPERATOR, username, course, dry_run=True)
        click.confirm(f"Erase {username} for good ({_extent(planned)})?", abort=True)
    done = erase_person(site, OPERATOR, username, course)
    click.echo(f"Erased {username} ({_extent(done)}).")
    for slug in done.same_name_in:
        click.echo(f"{slug} also lists a {username}. If that is the same person, add --course.")


def _extent(erasure: Erasure) -> str:
    courses = ", ".join(erasure.courses) or "none"
    account = "the account; " if erasure.account else ""
    return f"{account}courses: {courses}; attempts: {erasure.attempts}"
