"""Names that match in any letter case, disabled accounts, and what issued each way in.

The audit log tells who issued a stored link. Whatever has already outlived its issuer ends here.
"""

import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
ISSUERS = {
    "issuer_user_id": "users",
    "issuer_enrolment_id": "enrolments",
    "issuer_token_id": "tokens",
}
# Each kind of link, with its lifetime and the audit entries that record its issue.
KINDS = {
    "join": (timedelta(days=30), ("member.invited", "roster.invited", "member.detached")),
    "reset": (timedelta(days=3), ("member.reset",)),
    "enter": (timedelta(minutes=10), ("member.sign_in_link",)),
}


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("users", sa.Column("disabled_at", MOMENT))
    op.add_column("enrolments", sa.Column("login", sa.Text()))
    op.add_column("enrolments", sa.Column("detached_user_id", ID))
    op.add_column("attempts", sa.Column("worksheet", sa.Text()))
    op.create_index("ix_sign_ins_enrolment_id", "sign_ins", ["enrolment_id"])
    for name in ("links", "sign_ins", "tokens"):
        _add_issuers(connection, name)
    for name in ("users", "enrolments"):
        _add_folded_names(connection, name)
    for name in ("audit_entries", "jobs"):
        _add_actor_keys(connection, name)
    _find_issuers(connection)
    _end_what_outlived_its_issuer(connection)


def _add_issuers(connection: sa.Connection, name: str) -> None:
    is_tokens = name == "tokens"
    # SQLite makes the table anew, and would forget the ids of deleted rows.
    is_numbered = is_tokens and connection.dialect.name == "sqlite"
    last = "SELECT seq FROM sqlite_sequence WHERE name = 'tokens'"
    last_id = connection.scalar(sa.text(last)) if is_numbered else None
    with op.batch_alter_table(name, table_kwargs={"sqlite_autoincrement": is_tokens}) as table:
        for column in ["issuer_token_id"] if is_tokens else ISSUERS:
            table.add_column(sa.Column(column, ID))
            key = f"fk_{name}_{column}"
            table.create_foreign_key(key, ISSUERS[column], [column], ["id"], ondelete="CASCADE")
    if last_id:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'tokens'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('tokens', {int(last_id)})")


def _add_folded_names(connection: sa.Connection, name: str) -> None:
    op.add_column(name, sa.Column("folded_name", sa.Text()))
    table = sa.table(name, *map(sa.column, ["id", "username", "folded_name"]))
    rows = [
        {
            "row": row.id,
            "folded_name": unicodedata.normalize("NFKC", row.username).strip().casefold(),
        }
        for row in connection.execute(sa.select(table))
    ]
    if rows:
        connection.execute(table.update().where(table.c.id == sa.bindparam("row")), rows)
    op.create_index(f"ix_{name}_folded_name", name, ["folded_name"])


def _add_actor_keys(connection: sa.Connection, name: str) -> None:
    """A name means an account if that could act in the course, and else the member of that name."""
    op.add_column(name, sa.Column("actor_key", sa.Text()))
    op.execute(f"""
        UPDATE {name} SET actor_key = COALESCE(
            (SELECT 'user:' || u.id FROM users u WHERE u.username = {name}.actor AND (
                u.role = 'admin' OR EXISTS (SELECT 1 FROM enrolments e
                    WHERE e.user_id = u.id AND e.course_id = {name}.course_id))),
            (SELECT 'enrolment:' || e.id FROM enrolments e
                WHERE e.username = {name}.actor AND e.course_id = {name}.course_id),
            (SELECT 'user:' || u.id FROM users u WHERE u.username = {name}.actor))
        WHERE actor NOT IN ('operator', '(LMS)', '(erased)')
    """)


def _find_issuers(connection: sa.Connection) -> None:
    entries = sa.text(
        "SELECT course_id, action, actor_key, created_at FROM audit_entries"
        " WHERE actor_key IS NOT NULL"
    ).columns(created_at=MOMENT)
    actors = {
        (e.course_id, e.action, e.created_at): e.actor_key for e in connection.execute(entries)
    }
    stored = sa.text(
        "SELECT digest, kind, expires_at, course_id FROM links"
        " JOIN enrolments ON enrolments.id = links.enrolment_id"
    ).columns(expires_at=MOMENT)
    links = sa.table("links", *map(sa.column, ["digest", *ISSUERS]))
    for link in connection.execute(stored).all():
        if actor := _actor_of(link, actors):
            kind, _, number = actor.partition(":")
            issued = links.update().where(links.c.digest == link.digest)
            connection.execute(issued.values({f"issuer_{kind}_id": int(number)}))


def _actor_of(link: Any, actors: dict[Any, str]) -> str | None:
    lifetime, actions = KINDS[link.kind]
    keys = ((link.course_id, action, link.expires_at - lifetime) for action in actions)
    return next(filter(None, map(actors.get, keys)), None)


def _end_what_outlived_its_issuer(connection: sa.Connection) -> None:
    teaches = "SELECT 1 FROM enrolments i WHERE i.role = 'instructor' AND i.dropped_at IS NULL"
    admins = "SELECT id FROM users WHERE role = 'admin'"
    for name in ("links", "sign_ins"):
        op.execute(f"""
            DELETE FROM {name} WHERE EXISTS (SELECT 1 FROM enrolments e
                WHERE e.id = {name}.enrolment_id
                AND (e.dropped_at IS NOT NULL OR e.role <> {name}.role))
        """)
    op.execute(f"""
        DELETE FROM links
        WHERE issuer_enrolment_id IS NOT NULL
            AND NOT EXISTS ({teaches} AND i.id = links.issuer_enrolment_id)
        OR issuer_user_id IS NOT NULL AND issuer_user_id NOT IN ({admins})
            AND NOT EXISTS ({teaches} AND i.user_id = links.issuer_user_id AND i.course_id =
                (SELECT e.course_id FROM enrolments e WHERE e.id = links.enrolment_id))
    """)
    revoke = sa.text(f"""
        UPDATE tokens SET revoked_at = :now
        WHERE revoked_at IS NULL AND course_id IS NOT NULL AND user_id NOT IN ({admins})
        AND NOT EXISTS ({teaches} AND i.user_id = tokens.user_id AND i.course_id = tokens.course_id)
    """)
    connection.execute(revoke.bindparams(sa.bindparam("now", datetime.now(UTC), MOMENT)))
