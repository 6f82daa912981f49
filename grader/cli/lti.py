"""`grader lti`, which manages registrations with an LMS and the signing keys."""

import json
from typing import Any

import click

from grader.cli.console import print_table
from grader.errors import OperatorError
from grader.lti import Platform, Tool, canvas_configuration
from grader.services.base.rights import OPERATOR
from grader.services.base.site import Site, open_site
from grader.services.lms import client, platforms, reconnecting
from grader.settings import Settings


@click.group()
def lti() -> None:
    """Register with an LMS through LTI 1.3."""


@lti.command()
@click.option("--canvas", is_flag=True, help="Print Canvas's JSON instead.")
@click.option("--public-key", is_flag=True, help="Print the signing key's public half instead.")
def show(canvas: bool, public_key: bool) -> None:
    """Print the values to give to an LMS."""
    if public_key:
        click.echo(client.signing_key(_site()).public_pem, nl=False)
    elif canvas:
        click.echo(json.dumps(canvas_configuration(_tool()), indent=2))
    else:
        tool = _tool()
        click.echo(f"Login: {tool.login_url}")
        click.echo(f"Launch, redirect and Deep Linking: {tool.launch_url}")
        click.echo(f"Public key set: {tool.jwks_url}")


@lti.command()
def invite() -> None:
    """Print a one-time address for Dynamic Registration."""
    tool = _tool()
    click.echo(platforms.invite_platform(_site(), OPERATOR, tool))


@lti.command()
@click.option("--issuer", required=True, help="Moodle calls it the Platform ID.")
@click.option("--client-id", required=True)
@click.option("--auth-url", required=True, help="Where the LMS authenticates a launch.")
@click.option("--token-url", required=True, help="Where it gives out access tokens.")
@click.option("--jwks-url", required=True, help="Its public key set.")
@click.option("--deployment", multiple=True, help="A deployment id. May be repeated.")
@click.option("--origin", multiple=True, help="Another address of this LMS. May be repeated.")
@click.option("--audience", help="Of token requests, if not the token address.")
@click.option("--name", default="", help="What to call it.")
def add(deployment: tuple[str, ...], origin: tuple[str, ...], **values: Any) -> None:
    """Register an LMS by hand. One that is registered already keeps its deployments."""
    platform = Platform(
        deployments=frozenset(deployment), other_origins=frozenset(origin), **values
    )
    click.echo(
        f"Registration {platforms.register_platform(_site(), OPERATOR, platform).id} is saved."
    )


@lti.command("list")
def list_registrations() -> None:
    """List the registrations, with the deployments that wait to be accepted."""
    print_table(
        ("id", "name", "issuer", "client id", "deployments", "waiting"),
        (
            (
                each.id,
                each.platform.name,
                each.platform.issuer,
                each.platform.client_id,
                " ".join(sorted(each.platform.deployments)),
                " ".join(each.waiting_deployments),
            )
            for each in platforms.list_registrations(_site(), OPERATOR)
        ),
    )


@lti.command()
@click.argument("registration", type=int)
@click.argument("deployment")
def accept(registration: int, deployment: str) -> None:
    """Add a deployment to a registration."""
    platforms.accept_deployment(_site(), OPERATOR, registration, deployment)
    click.echo(f"Deployment {deployment} is accepted.")


@lti.command()
@click.argument("registration", type=int)
@click.argument("old")
@click.argument("new")
def reconnect(registration: int, old: str, new: str) -> None:
    """Move the courses of the deployment OLD to this registration's deployment NEW."""
    done = reconnecting.reconnect(_site(), OPERATOR, registration, old, new)
    click.echo(f"Courses reconnected: {len(done.reconnected)}.")
    for slug in done.left:
        click.echo(f"{slug} was not reconnected: its second course already has grades.")


@lti.command()
@click.argument("registration", type=int)
def remove(registration: int) -> None:
    """Remove a registration. Its courses are kept."""
    platforms.remove_platform(_site(), OPERATOR, registration)
    click.echo(f"Registration {registration} is removed.")


@lti.command("rotate-key")
@click.option("--withdraw", is_flag=True, help="Stop publishing the earlier keys at once.")
def rotate_key(withdraw: bool) -> None:
    """Sign with a new key. The earlier one stays published for a week."""
    click.echo(
        f"Key {client.rotate_key(_site(), OPERATOR, withdraw=withdraw).kid} signs from now on."
    )


def _site() -> Site:
    return open_site(Settings.from_environment())


def _tool() -> Tool:
    if url := Settings.from_environment().public_url:
        return Tool(url)
    raise OperatorError("Set GRADER_PUBLIC_URL to the address at which the LMS finds the grader.")
