"""What a launch opens, which links are sent grades, and people's names as their LMS has them."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("sign_ins", sa.Column("launch", sa.Text()))
    op.add_column("lti_courses", _flag("opens_all"))
    op.add_column("lti_courses", sa.Column("open_assignments", sa.Text()))
    op.add_column("lti_courses", sa.Column("earlier_deployments", sa.Text()))
    op.add_column("lti_members", _flag("teaches_in_moodle"))
    for name in ("given_name", "family_name", "login"):
        op.add_column("lti_members", sa.Column(name, sa.Text()))
    op.add_column("lti_scores", _flag("has_submission"))
    op.add_column(
        "lti_links", sa.Column("grading", sa.Text(), nullable=False, server_default="no_column")
    )
    _keep_grading()
    op.execute("DELETE FROM lti_tickets WHERE kind = 'window'")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _keep_grading() -> None:
    """A link that has a column goes on being sent grades. The others get none unasked."""
    connection = op.get_bind()
    links = sa.text("SELECT id, grades, column_url FROM lti_links WHERE grades IS NOT NULL")
    graded = sa.text("UPDATE lti_links SET grading = 'graded', column_url = :url WHERE id = :id")
    for link in connection.execute(links).all():
        if url := json.loads(link.grades)["line_item_url"] or link.column_url:
            connection.execute(graded, {"url": url, "id": link.id})
    op.execute(
        "DELETE FROM lti_scores"
        " WHERE link_id IN (SELECT id FROM lti_links WHERE grading = 'no_column')"
    )
