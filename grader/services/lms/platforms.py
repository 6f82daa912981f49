"""The LMSs that this installation is registered with."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update

from grader.errors import InputError, Message
from grader.lti import LtiError, Platform, Tool, refusal
from grader.lti.protocol import origins_of
from grader.services.base.checks import refuse, text_fault
from grader.services.base.refusals import Forbidden, NotFound
from grader.services.base.rights import OPERATOR, Caller, require_admin
from grader.services.base.rows import from_row, to_row
from grader.services.base.site import Site
from grader.services.base.versions import Expected, State, require_version
from grader.services.grades.outbox import Grading
from grader.services.lms.client import OneTimeSecrets, client_of
from grader.services.lms.links import stop_grading
from grader.services.people.sessions import end_launches
from grader.storage.columns import LARGEST_ID
from grader.storage.statements import Prebuilt, upsert
from grader.storage.tables import lti_links, lti_platforms

_MOST_WAITING = 20
# Every page reads them, to say who may frame it.
_PLATFORMS = Prebuilt(select(lti_platforms))


@dataclass(frozen=True)
class Registration:
    id: int
    platform: Platform
    waiting_deployments: tuple[str, ...]

    @property
    def state(self) -> State:
        return _row(self.platform)


def list_registrations(site: Site, caller: Caller) -> list[Registration]:
    require_admin(caller)
    with site.database.read() as connection:
        return load_registrations(connection)


def load_registrations(connection: Connection, *among: ColumnElement[bool]) -> list[Registration]:
    query = select(lti_platforms).where(*among).order_by(lti_platforms.c.id)
    return [_registration(row) for row in connection.execute(query)]


def find_registration(connection: Connection, platform_id: int) -> Registration:
    if 0 < platform_id <= LARGEST_ID:
        for found in load_registrations(connection, lti_platforms.c.id == platform_id):
            return found
    raise NotFound(Message("There is no such LMS registration."))


def lock_issuer(connection: Connection, issuer: str) -> None:
    """Take turns at making or reconnecting this LMS's courses."""
    rows = select(lti_platforms.c.id).filter_by(issuer=issuer).order_by("id")
    connection.execute(rows.with_for_update(key_share=True)).all()


def hold_deployment(connection: Connection, platform_id: int, deployment: str) -> None:
    """Whoever is removing it either waits, and then ends the new sign-in, or has finished."""
    accepted = select(lti_platforms.c.deployments).filter_by(id=platform_id)
    if deployment not in (connection.scalar(accepted.with_for_update(read=True)) or ()):
        raise refusal("unknown_deployment", deployment)


def framing_origins(site: Site) -> frozenset[str]:
    with site.database.read() as connection:
        rows = _PLATFORMS.all(connection)
    return frozenset(origin for row in rows for origin in _registration(row).platform.origins)


def register_platform(
    site: Site, caller: Caller, platform: Platform, *, expected: Expected = None
) -> Registration:
    """It replaces the registration that has the same issuer and client id.

    Deployments and origins are taken away only by someone who has seen them, as `expected` shows.
    """
    require_admin(caller)
    platform.check(allow_http=site.settings.lms_allow_http)
    refuse(
        {
            "name": text_fault(platform.name),
            "audience": text_fault(platform.audience),
            "deployments": next(filter(None, map(_id_fault, platform.deployments)), None),
        }
    )
    with site.database.write() as connection:
        same = select(lti_platforms).filter_by(issuer=platform.issuer, client_id=platform.client_id)
        old = connection.execute(same.with_for_update()).first()
        if old and expected is None:
            platform = replace(
                platform,
                deployments=platform.deployments.union(old.deployments),
                other_origins=platform.other_origins.union(old.other_origins),
                name=platform.name or old.name,
            )
        values = _row(replace(platform, name=platform.name or platform.issuer))
        require_version(expected, _registration(old).state if old else {}, values)
        if old and not platform.deployments.issuperset(old.deployments):
            end_launches(connection, old.id, but=platform.deployments)
        new = upsert(connection.dialect, lti_platforms).values(waiting_deployments=[], **values)
        kept = new.on_conflict_do_update(index_elements=["issuer", "client_id"], set_=values)
        return _registration(connection.execute(kept.returning(lti_platforms)).one())


def remove_platform(site: Site, caller: Caller, platform_id: int) -> None:
    """Its sign-ins end. Its courses stay, and are found again if it is registered again."""
    require_admin(caller)
    with site.database.write() as connection:
        issuer = find_registration(connection, platform_id).platform.issuer
        _keep_links(connection, platform_id, issuer)
        connection.execute(delete(lti_platforms).where(lti_platforms.c.id == platform_id))
        end_launches(connection, platform_id)


def _keep_links(connection: Connection, platform_id: int, issuer: str) -> None:
    """Its links may return through another registration, and must open the same assignments.

    A link needs some registration to be stored under. It is sent nothing until a launch names one.
    """
    others = lti_platforms.c.issuer == issuer, lti_platforms.c.id != platform_id
    if heirs := load_registrations(connection, *others):
        moved = (
            update(lti_links).filter_by(platform_id=platform_id).values(platform_id=heirs[-1].id)
        )
        for link_id in connection.scalars(moved.returning(lti_links.c.id)).all():
            stop_grading(connection, link_id, Grading.GONE)


def accept_deployment(site: Site, caller: Caller, platform_id: int, deployment: str) -> None:
    require_admin(caller)
    refuse({"deployment": _id_fault(deployment)})
    _extend(site, platform_id, "deployments", lambda known: {*known, deployment})


def note_deployment(site: Site, platform_id: int, deployment: str) -> None:
    """Remember an unknown deployment from a validly signed launch, for an admin to accept."""

    def latest(waiting: list[str]) -> list[str]:
        return list(dict.fromkeys([*waiting, deployment]))[-_MOST_WAITING:]

    _extend(site, platform_id, "waiting_deployments", latest)


def learn_origins(site: Site, registration: Registration, signed: frozenset[str]) -> None:
    if new := signed - registration.platform.origins:
        _extend(site, registration.id, "other_origins", lambda known: {*known, *new})


def _extend(
    site: Site, platform_id: int, name: str, change: Callable[[list[str]], Collection[str]]
) -> None:
    that = lti_platforms.c.id == platform_id
    with site.database.write() as connection:
        find_registration(connection, platform_id)
        known = connection.scalar(select(lti_platforms.c[name]).where(that).with_for_update())
        connection.execute(update(lti_platforms).where(that), {name: list(change(known or []))})


def _id_fault(deployment: str) -> Message | None:
    return text_fault(deployment, 255)


def _row(platform: Platform) -> dict[str, Any]:
    return to_row(platform, lti_platforms) | {
        "deployments": sorted(platform.deployments),
        "other_origins": sorted(origins_of(*platform.other_origins)),
    }


def _registration(row: Any) -> Registration:
    sets = {name: frozenset(getattr(row, name)) for name in ("deployments", "other_origins")}
    waiting = tuple(each for each in row.waiting_deployments if each not in row.deployments)
    return Registration(row.id, from_row(Platform, row, **sets), waiting)


# Dynamic Registration makes the server fetch an address, so it needs an invitation


INVITATIONS = OneTimeSecrets("invitation", timedelta(days=7))


def invite_platform(site: Site, caller: Caller, tool: Tool) -> str:
    """The address to paste into the LMS."""
    require_admin(caller)
    return f"{tool.public_url}/lti/register?invitation={INVITATIONS.issue(site, {})}"


def register_by_invitation(site: Site, params: Mapping[str, str], tool: Tool) -> Registration:
    secret = params.get("invitation", "")
    if INVITATIONS.take(site, secret) is None:
        raise Forbidden(
            Message(
                "This registration address has been used or is too old. "
                "Ask the grader's administrator for a new one."
            )
        )
    try:
        return register_platform(site, OPERATOR, client_of(site).register(params, tool))
    except (LtiError, InputError):
        # Nothing was registered, so the same address may be tried again.
        INVITATIONS.issue(site, {}, secret)
        raise
