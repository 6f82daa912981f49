"""How comments on an attempt, and requests for a second look at it, are stored and read."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, exists, insert, or_, select, update

from grader.services.attempts.marks import IS_CURRENT_MARK, Mark, insert_mark, with_changes
from grader.services.attempts.store import Attempt
from grader.services.base.rights import Access
from grader.services.base.rows import from_row
from grader.services.base.versions import State, state_of
from grader.storage.tables import attempts, comments, marks, second_looks


class CommentKind(StrEnum):
    """What a comment did to its step's mark."""

    REMARK = "remark"  # nothing
    CHANGED = "changed"
    TAKEN_BACK = "taken_back"
    LAPSED = "lapsed"  # A corrected entry of the paper has other values in the changed step.


@dataclass(frozen=True)
class Comment:
    """`score` is what a change gave the step, and `second_look_id` the request that it answers."""

    id: int
    kind: str
    step: str | None
    score: float | None
    text: str
    second_look_id: int | None
    actor: str
    actor_key: str | None
    created_at: datetime
    read_at: datetime | None


@dataclass(frozen=True)
class SecondLook:
    id: int
    step: str
    text: str
    asked_at: datetime
    answered_at: datetime | None


@dataclass(frozen=True)
class Discussion:
    """It holds only what the caller may see, and is empty for a student while marks are hidden.

    `steps` names all that was marked. `counted_id` is the attempt at this problem that counts, and
    `is_grade_set` says that an override or an excusal stands in for the student's work.
    """

    attempt: Attempt
    is_own: bool = False
    steps: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    second_looks: tuple[SecondLook, ...] = ()
    counted_id: int | None = None
    corrected_by: int | None = None  # the latest entry of the same paper, unless it is this one
    is_grade_set: bool = False

    @property
    def state(self) -> State:
        """The scores that staff have given. A change may depend on having seen them."""
        steps = (self.attempt.steps or {}).items()
        given = {name: step["score"] if "marker_score" in step else None for name, step in steps}
        return state_of({f"{name}.score": score for name, score in given.items()})

    @property
    def unread(self) -> list[Comment]:
        return [comment for comment in self.comments if comment.read_at is None]

    def last_change(self, step: str) -> Comment | None:
        changes = (c for c in reversed(self.comments) if c.kind != CommentKind.REMARK)
        return next((comment for comment in changes if comment.step == step), None)

    def answer_to(self, request: SecondLook) -> Comment | None:
        return next((each for each in self.comments if each.second_look_id == request.id), None)


# For a query on `attempts`. Most have no discussion, and then none need be read.
IS_DISCUSSED = or_(
    *(exists().where(table.c.attempt_id == attempts.c.id) for table in (comments, second_looks))
)


def with_comments(connection: Connection, empty: Discussion, *, with_scores: bool) -> Discussion:
    """Add all that was said. A step's score is left out for whoever may see only the total."""
    said, asked = (
        connection.execute(
            select(table).filter_by(attempt_id=empty.attempt.id).order_by("id")
        ).all()
        for table in (comments, second_looks)
    )
    return replace(
        empty,
        comments=tuple(
            from_row(Comment, row, score=row.score if with_scores else None) for row in said
        ),
        second_looks=tuple(from_row(SecondLook, row) for row in asked),
    )


def current_mark(connection: Connection, attempt_id: int) -> Mark:
    query = select(marks).join_from(attempts, marks, IS_CURRENT_MARK)
    return from_row(Mark, connection.execute(query.where(attempts.c.id == attempt_id)).one())


def insert_comment(
    connection: Connection,
    access: Access,
    attempt_id: int,
    kind: CommentKind,
    text: str,
    now: datetime,
    *,
    step: str | None = None,
    score: float | None = None,
    second_look_id: int | None = None,
) -> None:
    comment = {
        "course_id": access.course.id,
        "attempt_id": attempt_id,
        "second_look_id": second_look_id,
        "kind": kind.value,
        "step": step,
        "score": score,
        "text": text,
        "actor": access.caller.username,
        "actor_key": access.caller.key,
        "created_at": now,
    }
    connection.execute(insert(comments), comment)


def pass_discussion_on(
    connection: Connection, access: Access, earlier_id: int, later_id: int, now: datetime
) -> None:
    """Hand the comments and requests of a paper's entry on to the entry that corrects it.

    A changed mark goes along unless the step's values differ, since staff judged those values.
    Lock the student's record first, and announce the grade after.
    """
    for table in (comments, second_looks):
        moved = update(table).filter_by(attempt_id=earlier_id)
        connection.execute(moved.values(attempt_id=later_id))
    earlier, later = (current_mark(connection, each) for each in (earlier_id, later_id))
    kept = {}
    for step, score in (earlier.changes or {}).items():
        if earlier.steps and later.steps:
            was, new = (each[step]["read"] for each in (earlier.steps, later.steps))
        else:
            was, new = (_typed(connection, each, step) for each in (earlier_id, later_id))
        if was == new:
            kept[step] = score
        else:
            insert_comment(connection, access, later_id, CommentKind.LAPSED, "", now, step=step)
    if kept:
        insert_mark(connection, later_id, with_changes(later, kept))


def _typed(connection: Connection, attempt_id: int, step: str) -> object:
    answers = select(attempts.c.answers).filter_by(id=attempt_id)
    return connection.execute(answers).scalar_one().get(step)
