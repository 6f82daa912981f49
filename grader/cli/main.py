"""The `grader` command: finds each subcommand, and reports its errors in plain words."""

import importlib
from typing import NoReturn

import click

from grader.errors import AuthorError, InputError, OperatorError
from grader.services.base.refusals import Refusal

# A module is imported only when its command runs, so that marking a file never loads a server.
# The command is that module's function of the same name.
COMMANDS = {
    "serve": "grader.cli.serve",
    "worker": "grader.cli.serve",
    "demo": "grader.cli.courses",
    "token": "grader.cli.people",
    "reset-link": "grader.cli.people",
    "roster": "grader.cli.people",
    "regrade": "grader.cli.courses",
    "export": "grader.cli.courses",
    "erase": "grader.cli.people",
    "lti": "grader.cli.lti",
    "backup": "grader.cli.database",
    "restore": "grader.cli.database",
    "db": "grader.cli.database",
    "exercises": "grader.cli.exercises",
    "show": "grader.cli.problems",
    "solve": "grader.cli.problems",
    "grade": "grader.cli.problems",
    "check": "grader.cli.exercises",
    "new": "grader.cli.exercises",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(COMMANDS[cmd_name])
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            _fail(ctx, 2, *(f"{field}: {cause}" for field, cause in error.errors.items()))
        except Refusal as error:
            _fail(ctx, 2, str(error))
        except (AuthorError, OperatorError) as error:
            _fail(ctx, 1, str(error))


def _fail(ctx: click.Context, status: int, *lines: str) -> NoReturn:
    for line in lines:
        click.echo(f"Error: {line}", err=True)
    ctx.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stepwise-grader")
def main() -> None:
    """Marks neural networks worked by hand, step by step."""
