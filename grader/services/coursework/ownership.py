"""Puts right whose work is whose: merges two members, or detaches a stranger's account.

The tables that belong to an enrolment are found from the schema. A merge moves all their rows. A
detach leaves them with the stranger's work, except those in `_ABOUT_THE_PERSON` and the attempts
that the stranger cannot have made.
"""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    and_,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from grader.errors import Message
from grader.services.base.audit import audit
from grader.services.base.checks import MAX_TEXT, numbered_names
from grader.services.base.rate_limit import person_key
from grader.services.base.refusals import Conflict
from grader.services.base.rights import Access, Caller, Right, authorize, require_person
from grader.services.base.rows import from_row
from grader.services.base.site import Site
from grader.services.grades.changes import Cause, announce_grades, lock_standings
from grader.services.people.accounts import join_operator_accounts
from grader.services.people.courses import lock_course
from grader.services.people.invitations import issue_invitation
from grader.services.people.issuers import Ending, end, preview_end
from grader.services.people.links import Link, require_right_over
from grader.services.people.matching import key_of, names_of
from grader.services.people.roster import (
    DETAILS,
    Member,
    Person,
    find_any_member,
    find_member,
    member_row,
)
from grader.storage.columns import folded, tables_with
from grader.storage.tables import (
    DECISIONS,
    assignments,
    attempts,
    audit_entries,
    comments,
    enrolments,
    grade_changes,
    idempotency_keys,
    jobs,
    lti_members,
    lti_scores,
    paper_entries,
    problems,
    saved_answers,
    sittings,
    standings,
    users,
    worksheets,
    written_answers,
)

_ABOUT_THE_PERSON = (audit_entries, grade_changes, lti_members, lti_scores, sittings)
_NOT_SET_ASIDE = {"detached_user_id": None}
_NOT_ANNOUNCED = {"announced_points": None, "announced_out_of": None, "announced_excused": False}


# Merging


@dataclass(frozen=True)
class Merge:
    """`member` is what the two become. `unlinked_account` loses its place in the course."""

    dry_run: bool
    member: Person
    attempts: int
    unlinked_account: str | None
    ending: Ending


def merge_members(
    site: Site, caller: Caller, course: str, keep: str, merge: str, *, dry_run: bool = False
) -> Merge:
    """The member `keep` gets all the work of `merge`, and the details that they lack."""
    now = site.clock()
    with site.database.read() if dry_run else site.database.write() as connection:
        access = authorize(connection, caller, course, Right.MANAGE_COURSE)
        lock_course(connection, access.course.id)
        kept, other = (
            find_any_member(connection, access.course.id, name) for name in (keep, merge)
        )
        _check_merge(connection, access, kept, other)
        # Where only one of them is on the roster now, that one's details and account count.
        newer, older = (other, kept) if kept.dropped_at and not other.dropped_at else (kept, other)
        user_id = newer.user_id or older.user_id
        unlinked = select(users.c.username).where(
            users.c.id == older.user_id, users.c.id != user_id
        )
        outcome = Merge(
            dry_run,
            _merged_details(kept.username, newer, older),
            _count_attempts(connection, attempts.c.enrolment_id == other.id),
            connection.scalar(unlinked) if older.joined else None,
            preview_end(connection, other.dependents, now),
        )
        if not dry_run:
            assignment_ids = _lock_work(connection, access, kept, other)
            _require_collected(connection, kept, other)
            end(connection, other.dependents, now)
            if newer is other and _has_row(connection, lti_members, other):
                connection.execute(delete(lti_members).filter_by(enrolment_id=kept.id))
            _move_work(connection, other, kept)
            connection.execute(delete(enrolments).filter_by(id=other.id))
            values = member_row(outcome.member) | {
                "user_id": user_id,
                "dropped_at": newer.dropped_at,
            }
            connection.execute(update(enrolments).filter_by(id=kept.id), values | _NOT_SET_ASIDE)
            details = {"merged": other.username, "attempts": outcome.attempts}
            audit(connection, access, "member.merged", details, now, enrolment_id=kept.id)
            _announce(connection, assignment_ids, kept.id, "merge", now)
    return outcome


def _check_merge(connection: Connection, access: Access, kept: Member, other: Member) -> None:
    are_current = not (kept.dropped_at or other.dropped_at)
    if kept.id == other.id:
        raise Conflict(Message("Choose two different members."))
    if other.id == access.enrolment_id:
        raise Conflict(Message("Keep your own place, and merge the other member into it."))
    if kept.role != other.role:
        raise Conflict(Message("Give both members the same role first."))
    if are_current and all(_has_row(connection, lti_members, each) for each in (kept, other)):
        raise Conflict(
            Message("The LMS lists these as two people. Remove one of them there first.")
        )


def _require_collected(connection: Connection, *members: Member) -> None:
    """Saved answers belong to one member's numbers and start, which a merge may replace."""
    theirs = saved_answers.c.enrolment_id.in_([member.id for member in members])
    if connection.scalar(select(exists().where(theirs, saved_answers.c.is_pending))):
        raise Conflict(Message("One of them is sitting a quiz. Wait until their time has ended."))


def _merged_details(username: str, newer: Member, older: Member) -> Person:
    details = {name: getattr(newer, name) or getattr(older, name) for name in DETAILS}
    known = names_of(Person(username, **details))
    # A later list may still use the other username.
    spare = (each.username for each in (newer, older) if key_of(each.username) not in known)
    details["login"] = details["login"] or next(spare, None)
    return Person(username, newer.role, is_test=newer.is_test, **details)


def _move_work(connection: Connection, source: Member, target: Member) -> None:
    _merge_worksheets(connection, source, target)
    _merge_standings(connection, source, target)
    _merge_sittings(connection, source, target)
    _pass_on_extra_time(connection, source, target)
    for table in tables_with("enrolment_id"):
        _move_rows(connection, table, source.id, target.id)
    # The feed's last entry may now be either member's, so each grade is announced again.
    connection.execute(update(standings).filter_by(enrolment_id=target.id), _NOT_ANNOUNCED)
    old, new = person_key(None, source.id), person_key(None, target.id)
    for log in (audit_entries, comments, jobs):
        acted = update(log).filter_by(course_id=target.course_id, actor_key=old)
        connection.execute(acted.values(actor_key=new))
    connection.execute(update(paper_entries).filter_by(actor_key=old).values(actor_key=new))


def _move_rows(connection: Connection, table: Table, source: int, target: int) -> None:
    """A row stays behind if the target already has one with the same key."""
    moved = update(table).where(table.c.enrolment_id == source)
    if "enrolment_id" in table.primary_key.columns:
        twin = table.alias()
        rest = [twin.c[c.name] == c for c in table.primary_key if c.name != "enrolment_id"]
        moved = moved.where(~exists().where(twin.c.enrolment_id == target, *rest).correlate(table))
    connection.execute(moved.values(enrolment_id=target))


def _merge_worksheets(connection: Connection, source: Member, target: Member) -> None:
    """The numbers of the latest attempt stay. Attempts on other numbers get a copy of theirs."""
    for pair in _pairs(connection, worksheets, "problem_id", source, target):
        theirs = attempts.c.enrolment_id.in_([source.id, target.id])
        theirs &= attempts.c.problem_id == pair[0].problem_id
        latest = select(attempts.c.enrolment_id).where(theirs).order_by(attempts.c.id.desc())
        lost = pair[1] if connection.scalar(latest.limit(1)) == source.id else pair[0]
        _copy_worksheet(connection, lost, theirs)
        key = {"problem_id": lost.problem_id, "enrolment_id": lost.enrolment_id}
        connection.execute(delete(worksheets).filter_by(**key))


def _merge_standings(connection: Connection, source: Member, target: Member) -> None:
    """The more generous extension counts. Of two overrides, the kept member's does."""
    for other, kept in _pairs(connection, standings, "assignment_id", source, target):
        values = {name: value for name, value in other._asdict().items() if value is not None}
        values |= {name: value for name, value in kept._asdict().items() if value is not None}
        for name in ("due", "closes", "extra_attempts", "extra_minutes", "excused", "has_words"):
            given = [value for row in (other, kept) if (value := getattr(row, name)) is not None]
            values[name] = max(given, default=None)
        key = {"assignment_id": kept.assignment_id, "enrolment_id": target.id}
        connection.execute(update(standings).filter_by(**key).values(values))


def _merge_sittings(connection: Connection, source: Member, target: Member) -> None:
    """Of two papers at one exam, the one that was entered last stays."""
    for other, kept in _pairs(connection, sittings, "assignment_id", source, target):
        on_either = paper_entries.c.paper_id.in_([other.paper_id, kept.paper_id])
        latest = select(paper_entries.c.paper_id).where(on_either)
        latest = latest.order_by(paper_entries.c.attempt_id.desc()).limit(1)
        if connection.scalar(latest) == other.paper_id:
            connection.execute(delete(sittings).filter_by(paper_id=kept.paper_id))


def _pairs(
    connection: Connection, table: Table, key: str, source: Member, target: Member
) -> list[tuple[Any, Any]]:
    """The source's row and the target's, wherever both have one."""
    first, second = (
        {
            getattr(row, key): row
            for row in connection.execute(select(table).filter_by(enrolment_id=m.id))
        }
        for m in (source, target)
    )
    return [(row, second[shared]) for shared, row in first.items() if shared in second]


# Detaching


@dataclass(frozen=True)
class Detachment:
    """`set_aside_as` is the dropped member who now holds the attempts, if there were any.

    There is no `invitation` if the operator's account of that name has joined instead.
    """

    dry_run: bool
    account: str
    attempts: int
    ending: Ending
    set_aside_as: str | None = None
    invitation: Link | None = None


def detach_account(
    site: Site,
    caller: Caller,
    course: str,
    username: str,
    account: str,
    *,
    dry_run: bool = False,
) -> Detachment:
    """Take a place from an account that used someone else's invitation, and set its work aside.

    The account is named, so that a repeated request cannot detach whoever has joined since. The
    person gets a new enrolment, and numbers are drawn by enrolment, so theirs will be new.
    """
    require_person(caller)
    now = site.clock()
    with site.database.read() if dry_run else site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        lock_course(connection, access.course.id)
        member = find_member(connection, access.course.id, username)
        _check_detach(connection, access, member, account)
        ending = preview_end(connection, member.dependents, now)
        strangers = _made_by_account(connection, member, attempts)
        their_words = _made_by_account(connection, member, written_answers)
        if dry_run:
            return Detachment(True, account, _count_attempts(connection, strangers), ending)
        assignment_ids = _lock_work(connection, access, member)
        count = _count_attempts(connection, strangers)
        set_aside_as = _set_aside(connection, member, strangers, now)
        fresh = _start_afresh(connection, member, now)
        _give_back(connection, member, fresh, ~strangers)
        _give_words_back(connection, member, fresh, ~their_words)
        _give_starts_back(connection, member, fresh)
        has_work = count > 0 or _has_row(connection, written_answers, member)
        if not has_work:
            connection.execute(delete(enrolments).filter_by(id=member.id))
        details = {"attempts": count, "set_aside_as": set_aside_as} if has_work else {}
        audit(connection, access, "member.detached", details, now, enrolment_id=fresh.id)
        _announce(connection, assignment_ids, fresh.id, "detach", now)
        link = None if fresh.joined else issue_invitation(connection, access, fresh, now)
    return Detachment(False, account, count, ending, set_aside_as if has_work else None, link)


def _check_detach(connection: Connection, access: Access, member: Member, account: str) -> None:
    require_right_over(access, member)
    if member.id == access.enrolment_id:
        raise Conflict(Message("You cannot detach your own account."))
    holder = connection.execute(select(users).where(users.c.id == member.user_id)).first()
    if holder is None or holder.username != account:
        raise Conflict(Message("That account has been detached already."))
    if holder.made_by_operator and holder.username == member.username:
        raise Conflict(
            Message(
                "This enrolment belongs to the operator's account {username}.",
                username=member.username,
            )
        )


def _made_by_account(connection: Connection, member: Member, work: Table) -> ColumnElement[bool]:
    """Leaves out the work from before the account joined, and that which an LMS sent."""
    joined = select(func.min(audit_entries.c.created_at)).filter_by(
        enrolment_id=member.id, action="member.joined", actor_key=person_key(member.user_id, None)
    )
    made = select(users.c.created_at).filter_by(id=member.user_id)
    since = connection.scalar(joined) or connection.scalar(made)
    theirs = work.c.enrolment_id == member.id
    return and_(theirs, work.c.submitted_at >= since, work.c.submitted_by.is_(None))


def _give_back(
    connection: Connection, old: Member, fresh: Member, among: ColumnElement[bool]
) -> None:
    for worksheet in connection.execute(select(worksheets).filter_by(enrolment_id=old.id)).all():
        _copy_worksheet(connection, worksheet, among)
    own = update(attempts).where(among, attempts.c.enrolment_id == old.id)
    connection.execute(own.values(enrolment_id=fresh.id))
    sat = update(worksheets).filter_by(enrolment_id=old.id).where(_is_of_exam(worksheets))
    connection.execute(sat.values(enrolment_id=fresh.id))


def _give_words_back(
    connection: Connection, old: Member, fresh: Member, among: ColumnElement[bool]
) -> None:
    is_own = among | _is_of_exam(written_answers)
    own = update(written_answers).where(is_own, written_answers.c.enrolment_id == old.id)
    connection.execute(own.values(enrolment_id=fresh.id))
    answered = select(written_answers.c.assignment_id).filter_by(enrolment_id=fresh.id)
    theirs = update(standings).filter_by(enrolment_id=fresh.id)
    connection.execute(theirs.where(standings.c.assignment_id.in_(answered)).values(has_words=True))


def _give_starts_back(connection: Connection, old: Member, fresh: Member) -> None:
    """A timed quiz from which the person keeps an attempt has been sat by them."""
    sat = select(attempts.c.assignment_id).filter_by(enrolment_id=fresh.id)
    starts = select(standings).filter_by(enrolment_id=old.id)
    for row in connection.execute(starts.where(standings.c.assignment_id.in_(sat))).all():
        theirs = update(standings).filter_by(enrolment_id=fresh.id, assignment_id=row.assignment_id)
        connection.execute(theirs.values(started_at=row.started_at, finished_at=row.finished_at))


def _is_of_exam(work: Table) -> ColumnElement[bool]:
    """Whoever held the account, an exam on paper was sat by the person."""
    of_exams = select(problems.c.id).join(assignments).where(assignments.c.on_paper)
    return work.c.problem_id.in_(of_exams)


def _set_aside(
    connection: Connection, member: Member, work: ColumnElement[bool], now: datetime
) -> str:
    """Make the enrolment a dropped member with nobody's details, whom no import can match."""
    named = select(enrolments.c.username).filter_by(course_id=member.course_id)
    taken = set(connection.scalars(named))
    name = next(n for n in numbered_names(f"set-aside-{member.id}", MAX_TEXT) if n not in taken)
    blank = dict.fromkeys((*DETAILS, "user_id")) | {"detached_user_id": member.user_id}
    names = {"username": name, "folded_name": folded(name), "folded_details": folded(name)}
    values = blank | names | {"dropped_at": now}
    connection.execute(update(enrolments).filter_by(id=member.id), values)
    end(connection, member.dependents, now)
    # Otherwise the stranger's keys would lead them to these attempts, wherever they submit next.
    theirs = select(attempts.c.id).where(work)
    connection.execute(delete(idempotency_keys).where(idempotency_keys.c.attempt_id.in_(theirs)))
    return name


def _start_afresh(connection: Connection, old: Member, now: datetime) -> Member:
    """The person keeps their details and what staff have decided for them."""
    new = insert(enrolments).values(course_id=old.course_id, created_at=now)
    connection.execute(new, asdict(from_row(Person, old)))
    join_operator_accounts(connection, enrolments.c.course_id == old.course_id)
    fresh = find_member(connection, old.course_id, old.username)
    _pass_on_extra_time(connection, old, fresh)
    for table in _ABOUT_THE_PERSON:
        _move_rows(connection, table, old.id, fresh.id)
    decided = select(*standings.c["assignment_id", *DECISIONS, *_NOT_ANNOUNCED])
    for row in connection.execute(decided.where(standings.c.enrolment_id == old.id)).all():
        connection.execute(insert(standings).values(enrolment_id=fresh.id), row._asdict())
    # A typed reason may name the person, and must not outlast their erasure.
    cleared = _NOT_ANNOUNCED | {"override": None, "override_reason": None}
    connection.execute(update(standings).filter_by(enrolment_id=old.id), cleared)
    return fresh


# What both share


def _pass_on_extra_time(connection: Connection, source: Member, target: Member) -> None:
    both = enrolments.c.id.in_([source.id, target.id])
    most = connection.scalar(select(func.max(enrolments.c.extra_time)).where(both))
    connection.execute(update(enrolments).filter_by(id=target.id).values(extra_time=most))


def _has_row(connection: Connection, table: Table, member: Member) -> bool:
    return bool(connection.scalar(select(exists().where(table.c.enrolment_id == member.id))))


def _count_attempts(connection: Connection, among: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).where(among)).scalar_one()


def _copy_worksheet(connection: Connection, worksheet: Any, among: ColumnElement[bool]) -> None:
    """These attempts keep the numbers that they were answered on."""
    copy = {name: getattr(worksheet, name) for name in ("config", "asked", "decimals")}
    on_it = update(attempts).where(among, attempts.c.worksheet.is_(None))
    key = {"problem_id": worksheet.problem_id, "enrolment_id": worksheet.enrolment_id}
    connection.execute(on_it.filter_by(**key).values(worksheet=copy))


def _lock_work(connection: Connection, access: Access, *members: Member) -> list[int]:
    """Wait for their submissions that are being stored. Returns the course's assignments."""
    ids = [member.id for member in members]
    query = select(assignments.c.id).filter_by(course_id=access.course.id).order_by("id")
    assignment_ids = list(connection.scalars(query))
    for assignment_id in assignment_ids:
        lock_standings(connection, assignment_id, ids)
    # Practice has no standing, and its insert waits for this lock instead.
    connection.execute(select(enrolments.c.id).where(enrolments.c.id.in_(ids)).with_for_update())
    return assignment_ids


def _announce(
    connection: Connection,
    assignment_ids: list[int],
    enrolment_id: int,
    cause: Cause,
    now: datetime,
) -> None:
    for assignment_id in assignment_ids:
        announce_grades(connection, assignment_id, cause, now, [enrolment_id])
