"""A course's LMS page: where each grade stands, resending, and the roster sync."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from grader.errors import Message
from grader.services.base.checks import character_fault, refuse
from grader.services.base.rights import Right
from grader.services.lms import courses, deliveries
from grader.services.lms.deliveries import LinkSummary, Overview
from grader.web.pages import Visit, flash, page_paging
from grader.web.pages.fields import Flag, Form, Text


class ResendForm(Form):
    username = Text()
    only_failed = Flag()


def passback(visit: Visit, course: str) -> str:
    site, caller, state = visit.site, visit.caller, request.args.get("state")
    overview = deliveries.overview(site, caller, course)
    shown, page = _asked_for(overview), None
    if shown and shown.link_id:
        page = deliveries.list_deliveries(site, caller, course, shown.link_id, state, page_paging())
    return render_template(
        "lti/passback.html",
        access=overview.access,
        course=overview.access.course,
        overview=overview,
        shown=shown,
        page=page,
        state=state,
        may_act=overview.access.may(Right.CHANGE_GRADES),
    )


def resend(visit: Visit, course: str) -> ResponseReturnValue:
    form = ResendForm.read()
    refuse({"username": character_fault(form.username.data)})
    link = _asked_for(deliveries.overview(visit.site, visit.caller, course))
    if link is None or link.link_id is None:
        raise NotFound
    count = deliveries.resend(
        visit.site,
        visit.caller,
        course,
        link.link_id,
        username=form.username.data,
        only_failed=form.only_failed.data,
    )
    flash(Message("Grades that will be sent again: {count}.", count=count))
    return redirect(url_for(".passback", course=course, link=link.link_id), 303)


def sync(visit: Visit, course: str) -> ResponseReturnValue:
    courses.ask_for_sync(visit.site, visit.caller, course)
    flash(Message("The roster is being read. Reload this page in a moment."))
    return redirect(url_for(".passback", course=course), 303)


def _asked_for(overview: Overview) -> LinkSummary | None:
    """With none named, the link that has the most failures."""
    graded = [link for link in overview.links if link.takes_grades]
    if named := request.values.get("link"):
        graded = [link for link in graded if str(link.link_id) == named]
    return max(graded, key=lambda link: link.counts["failed"], default=None)
