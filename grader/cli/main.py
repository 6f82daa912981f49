"""The `grader` command: finds each subcommand, and reports its errors in plain words."""

import importlib
from typing import NoReturn

import click

from grader.errors import AuthorError, InputError, OperatorError
from grader.services.base.refusals import Refusal

# A module is imported only when its command runs, so that marking a file never loads a server.
# Each exposes a click command with the module's own name.
COMMANDS = {
    "serve": "grader.cli.serve",
    "worker": "grader.cli.worker",
    "demo": "grader.cli.demo",
    "token": "grader.cli.token",
    "reset-link": "grader.cli.reset_link",
    "roster": "grader.cli.roster",
    "regrade": "grader.cli.regrade",
    "export": "grader.cli.export",
    "erase": "grader.cli.erase",
    "lti": "grader.cli.lti",
    "backup": "grader.cli.backup",
    "restore": "grader.cli.restore",
    "db": "grader.cli.db",
    "exercises": "grader.cli.exercises",
    "show": "grader.cli.show",
    "solve": "grader.cli.solve",
    "grade": "grader.cli.grade",
    "check": "grader.cli.check",
    "new": "grader.cli.new",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = COMMANDS[cmd_name]
        command: click.Command = getattr(importlib.import_module(module), module.split(".")[-1])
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
