"""Accounts, courses, assignments, attempts and grades."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "courses",
        sa.Column("id", ID, nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("feed_length", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_courses"),
        sa.UniqueConstraint("slug", name="uq_courses_slug"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "rate_windows",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("ends_at", MOMENT, nullable=False),
        sa.Column("used", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_rate_windows"),
    )
    op.create_table(
        "site_secrets",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_site_secrets"),
    )
    op.create_table(
        "users",
        sa.Column("id", ID, nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("made_by_operator", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.CheckConstraint(
            "role IN ('admin', 'instructor', 'student')", name=op.f("ck_users_role")
        ),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("username", name="uq_users_username"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "assignments",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("opens", MOMENT),
        sa.Column("due", MOMENT),
        sa.Column("closes", MOMENT),
        sa.Column("late_penalty", sa.Double(), nullable=False),
        sa.Column("max_attempts", sa.Integer()),
        sa.Column("keep", sa.Text(), nullable=False),
        sa.Column("feedback", sa.Text(), nullable=False),
        sa.Column("solutions", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_assignments_course_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_assignments"),
        sa.UniqueConstraint("course_id", "slug", name="uq_assignments_course_id_slug"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "enrolments",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("user_id", ID),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("email", sa.Text()),
        sa.Column("student_number", sa.Text()),
        sa.Column("lms_id", sa.Text()),
        sa.Column("canvas_id", sa.Text()),
        sa.Column("is_test", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("dropped_at", MOMENT),
        sa.CheckConstraint(
            "role IN ('instructor', 'ta', 'student')", name=op.f("ck_enrolments_role")
        ),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_enrolments_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_enrolments_user_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_enrolments"),
        sa.UniqueConstraint("lms_id", "course_id", name="uq_enrolments_lms_id_course_id"),
        sa.UniqueConstraint("user_id", "course_id", name="uq_enrolments_user_id_course_id"),
        sa.UniqueConstraint("username", "course_id", name="uq_enrolments_username_course_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_enrolments_course_id_id", "enrolments", ["course_id", "id"])
    op.create_table(
        "tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("course_id", ID),
        sa.Column("scopes", sa.Text()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_tokens_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_tokens_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tokens_user_id", "tokens", ["user_id"])
    op.create_table(
        "audit_entries",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("enrolment_id", ID),
        sa.Column("assignment", sa.Text()),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_audit_entries_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["enrolment_id"],
            ["enrolments.id"],
            name="fk_audit_entries_enrolment_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_audit_entries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audit_entries_course_id_id", "audit_entries", ["course_id", "id"])
    op.create_table(
        "grade_changes",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID, nullable=False),
        sa.Column("assignment_id", ID, nullable=False),
        sa.Column("enrolment_id", ID, nullable=False),
        sa.Column("position", sa.BigInteger()),
        sa.Column("points", sa.Double()),
        sa.Column("out_of", sa.Double(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("changed_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name="fk_grade_changes_assignment_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_grade_changes_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["enrolment_id"],
            ["enrolments.id"],
            name="fk_grade_changes_enrolment_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_grade_changes"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_grade_changes_course_id_position_id", "grade_changes", ["course_id", "position", "id"]
    )
    op.create_table(
        "jobs",
        sa.Column("id", ID, nullable=False),
        sa.Column("course_id", ID),
        sa.Column("assignment_id", ID),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("parameters", sa.Text(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("checkpoint", sa.Text()),
        sa.Column("outcome", sa.Text()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("holder", sa.Text()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("leased_until", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.ForeignKeyConstraint(
            ["assignment_id"], ["assignments.id"], name="fk_jobs_assignment_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_jobs_course_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_course_id_id", "jobs", ["course_id", "id"])
    op.create_index("ix_jobs_state", "jobs", ["state"])
    op.create_table(
        "regrade_findings",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("enrolment_id", ID, nullable=False),
        sa.Column("points_before", sa.Double()),
        sa.Column("points_after", sa.Double()),
        sa.Column("unfit", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["enrolment_id"],
            ["enrolments.id"],
            name="fk_regrade_findings_enrolment_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name="fk_regrade_findings_job_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "enrolment_id", name="pk_regrade_findings"),
    )
    op.create_table(
        "problems",
        sa.Column("id", ID, nullable=False),
        sa.Column("assignment_id", ID, nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Text(), nullable=False),
        sa.Column("exercise", sa.Text(), nullable=False),
        sa.Column("points", sa.Double(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("config", sa.Text()),
        sa.Column("ask", sa.Text()),
        sa.Column("decimals", sa.Integer()),
        sa.Column("atol", sa.Double()),
        sa.Column("rtol", sa.Double()),
        sa.Column("weights", sa.Text(), nullable=False),
        sa.Column("follow_through", sa.Double(), nullable=False),
        sa.Column("voided", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name="fk_problems_assignment_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_problems"),
        sa.UniqueConstraint("assignment_id", "slug", name="uq_problems_assignment_id_slug"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "standings",
        sa.Column("assignment_id", ID, nullable=False),
        sa.Column("enrolment_id", ID, nullable=False),
        sa.Column("due", MOMENT),
        sa.Column("closes", MOMENT),
        sa.Column("extra_attempts", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("excused", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("override", sa.Double()),
        sa.Column("override_reason", sa.Text()),
        sa.Column("announced_points", sa.Double()),
        sa.Column("announced_out_of", sa.Double()),
        sa.Column("announced_excused", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name="fk_standings_assignment_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["enrolment_id"],
            ["enrolments.id"],
            name="fk_standings_enrolment_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_id", "enrolment_id", name="pk_standings"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID),
        sa.Column("enrolment_id", ID),
        sa.Column("course_id", ID),
        sa.Column("assignment_id", ID),
        sa.Column("problem_id", ID),
        sa.Column("submitted_at", MOMENT, nullable=False),
        sa.Column("submitted_by", sa.Text()),
        sa.Column("exercise", sa.Text(), nullable=False),
        sa.Column("exercise_version", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text()),
        sa.Column("config", sa.Text()),
        sa.CheckConstraint(
            "(user_id IS NULL) <> (enrolment_id IS NULL)", name=op.f("ck_attempts_one_owner")
        ),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name="fk_attempts_assignment_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_attempts_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["enrolment_id"], ["enrolments.id"], name="fk_attempts_enrolment_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["problem_id"], ["problems.id"], name="fk_attempts_problem_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_attempts_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_attempts_assignment_id_id",
        "attempts",
        ["assignment_id", "id"],
        sqlite_where=sa.text("course_id IS NOT NULL"),
        postgresql_where=sa.text("course_id IS NOT NULL"),
    )
    op.create_index("ix_attempts_course_id_id", "attempts", ["course_id", "id"])
    op.create_index(
        "ix_attempts_enrolment_id_assignment_id_id",
        "attempts",
        ["enrolment_id", "assignment_id", "id"],
    )
    op.create_index(
        "ix_attempts_user_id_id",
        "attempts",
        ["user_id", "id"],
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
    op.create_table(
        "worksheets",
        sa.Column("problem_id", ID, nullable=False),
        sa.Column("enrolment_id", ID, nullable=False),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text()),
        sa.Column("shown_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(
            ["enrolment_id"],
            ["enrolments.id"],
            name="fk_worksheets_enrolment_id",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["problem_id"], ["problems.id"], name="fk_worksheets_problem_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("problem_id", "enrolment_id", name="pk_worksheets"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("attempt_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["attempt_id"],
            ["attempts.id"],
            name="fk_idempotency_keys_attempt_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("owner", "key", name="pk_idempotency_keys"),
    )
    op.create_index("ix_idempotency_keys_attempt_id", "idempotency_keys", ["attempt_id"])
    op.create_table(
        "marks",
        sa.Column("id", ID, nullable=False),
        sa.Column("attempt_id", ID, nullable=False),
        sa.Column("score", sa.Double()),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("first_error", sa.Text()),
        sa.Column("mistakes", sa.Text(), nullable=False),
        sa.Column("marked_at", MOMENT, nullable=False),
        sa.Column("exercise_version", sa.Integer(), nullable=False),
        sa.Column("marking_version", sa.Integer(), nullable=False),
        sa.Column("fault", sa.Text()),
        sa.Column("steps", sa.Text()),
        sa.Column("evidence", sa.Text()),
        sa.ForeignKeyConstraint(
            ["attempt_id"], ["attempts.id"], name="fk_marks_attempt_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_marks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_marks_attempt_id_id", "marks", ["attempt_id", "id"])
