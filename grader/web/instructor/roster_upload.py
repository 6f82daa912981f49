"""A roster file: previewed, and then confirmed. In between, the page itself holds the file."""

from base64 import b64decode, b64encode
from functools import partial

from flask import request
from flask.typing import ResponseReturnValue

from grader.errors import InputError, Message
from grader.rosters import MAX_FILE_BYTES
from grader.services.base.versions import Outdated, version_of
from grader.services.people.roster import import_roster
from grader.web.instructor.staff import Staff, done
from grader.web.pages.fields import Flag, Form, Several, Text
from grader.web.pages.forms import FormErrors, kept_errors

# Base64 adds a third.
LARGEST_FORM = MAX_FILE_BYTES * 3 // 2


class UploadForm(Form):
    drop_missing = Flag()
    # The file in base64, and the version of the changes that its preview showed.
    previewed = Text()
    version = Several()


def upload(staff: Staff) -> ResponseReturnValue:
    with kept_errors() as errors:
        if request.method == "POST":
            return _import(staff)
    return staff.page("upload.html", errors)


def _import(staff: Staff) -> ResponseReturnValue:
    form = UploadForm.read()
    file = _file(form)
    run = partial(
        import_roster,
        staff.site,
        staff.caller,
        staff.course,
        file,
        drop_missing=form.drop_missing.data,
    )

    def preview(errors: FormErrors) -> ResponseReturnValue:
        outcome = run(dry_run=True)
        kept = {"file": b64encode(file).decode(), "version": version_of(outcome.state)}
        return staff.page("upload_preview.html", errors, outcome=outcome, **kept)

    if not form.previewed.data:
        return preview(FormErrors())
    try:
        outcome = run(expected=form.version.data or None)
    except Outdated:
        cause = Message("The roster has changed since that preview. Check this new one.")
        return preview(FormErrors(form=cause))
    told = Message(
        "Roster imported: {added} added, {changed} changed, {dropped} dropped.", **outcome.counts
    )
    return done(told, ".roster")


def _file(form: UploadForm) -> bytes:
    if sent := request.files.get("file"):
        return sent.stream.read()
    try:
        file = b64decode(form.previewed.data, validate=True)
    except ValueError:
        file = b""
    if not file:
        raise InputError({"file": Message("Choose a file.")})
    return file
