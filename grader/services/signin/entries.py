"""Sign-in links, which open one course for one member and need no account."""

from grader.services.audit import audit
from grader.services.callers import Caller
from grader.services.checks import refuse, username_fault
from grader.services.rights import Right, authorize
from grader.services.roster.model import find_member
from grader.services.signin import links
from grader.services.signin.links import Kind, Link
from grader.services.signin.sessions import SignIn, start_for_enrolment
from grader.services.site import Site


def issue_sign_in_link(site: Site, caller: Caller, course: str, username: str) -> Link:
    refuse({"username": username_fault(username)})
    now = site.clock()
    with site.database.write() as connection:
        access = authorize(connection, caller, course, Right.ISSUE_SIGN_IN_LINKS)
        member = find_member(connection, access.course.id, username)
        audit(connection, access, "member.sign_in_link", {}, now, enrolment_id=member.id)
        return links.issue_for_member(connection, Kind.ENTRY, access, member, now)


def enter(site: Site, secret: str) -> SignIn:
    now = site.clock()
    with site.database.write() as connection:
        member = links.member_of(connection, links.use_up(connection, Kind.ENTRY, secret, now))
        return start_for_enrolment(connection, member.id, member.role, now)
