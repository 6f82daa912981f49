"""A roster file: previewed, and then confirmed. In between, the page itself holds the file."""

from base64 import b64decode, b64encode

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.rosters import MAX_FILE_BYTES
from grader.services.courses import open_course
from grader.services.rights import Right
from grader.services.roster.importing import import_roster
from grader.web.context import current_site
from grader.web.instructor.fields import kept_errors
from grader.web.instructor.staff import Staff, done
from grader.web.pages import current_caller
from grader.web.pages.forms import posted

# Base64 adds a third.
LARGEST_FORM = MAX_FILE_BYTES * 3 // 2


def refuse_before_reading() -> None:
    """Only someone who may import gets to send more than any form may hold."""
    if request.endpoint != "teach.upload" or not _may_be_large():
        return
    if request.view_args and (caller := current_caller()):
        open_course(current_site(), caller, request.view_args["course"], Right.EDIT_ROSTER)


def upload(staff: Staff) -> ResponseReturnValue:
    with kept_errors() as errors:
        if request.method == "POST":
            return _import(staff)
    return staff.page("upload.html", errors)


def _may_be_large() -> bool:
    is_chunked = "Transfer-Encoding" in request.headers
    return is_chunked or (request.content_length or 0) > (request.max_content_length or 0)


def _import(staff: Staff) -> ResponseReturnValue:
    file, confirmed = _file(), "previewed" in request.form
    outcome = import_roster(
        staff.site,
        staff.caller,
        staff.course,
        file,
        dry_run=not confirmed,
        drop_missing="drop_missing" in request.form,
    )
    if not confirmed:
        return staff.page("upload_preview.html", outcome=outcome, file=b64encode(file).decode())
    told = Message(
        "Roster imported: {added} added, {changed} changed, {dropped} dropped.", **outcome.counts
    )
    return done(told, ".roster")


def _file() -> bytes:
    if sent := request.files.get("file"):
        return sent.stream.read()
    try:
        file = b64decode(posted("previewed"), validate=True)
    except ValueError:
        file = b""
    if not file:
        raise InputError({"file": Message("Choose a file.")})
    return file
