"""`grader demo`"""

import click

from grader.cli.progress import require_done, watching
from grader.services.base.rights import OPERATOR
from grader.services.base.site import open_site
from grader.services.demo import STUDENTS, start_demo
from grader.settings import Settings


@click.command()
@click.option("--slug", help="The course's name in addresses.  [default: demo, demo-2, ...]")
@click.option("--students", default=STUDENTS, show_default=True)
@click.option("--instructor", metavar="USERNAME", help="Put this person on it as its instructor.")
def demo(slug: str | None, students: int, instructor: str | None) -> None:
    """Fill a new course with simulated students."""
    site = open_site(Settings.from_environment())
    with watching("Simulating students") as keep_running:
        made = start_demo(
            site,
            OPERATOR,
            slug=slug,
            students=students,
            instructor=instructor,
            keep_running=keep_running,
        )
    require_done(made.job)
    click.echo(
        f"Made the course {made.course}: {students} simulated students, "
        f"{made.job.outcome['attempts']} attempts.\n"
        f"{f'{instructor} and administrators' if instructor else 'Administrators'} can open it "
        f"in a browser. For its grades, run: grader export gradebook {made.course}"
    )
