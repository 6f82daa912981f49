"""Routes that stream files."""

from flask import Response

from grader.services.attempts.search import Filters
from grader.services.coursework.attempt_log import export_attempts
from grader.services.grades.gradebook import export_gradebook
from grader.web.api.attempts import AttemptFiltersSchema
from grader.web.api.grades import GradebookFileQuerySchema
from grader.web.api.routes import COURSE, ApiContext, Routes, content
from grader.web.downloads import CSV, JSON_LINES, download

routes = Routes("exports", "The gradebook and the attempt log as files.")


def _file(kind: str, example: str) -> dict[str, object]:
    text = {"type": "string", "examples": [example]}
    return {"responses": {200: {"description": "A file in UTF-8.", **content(text, kind)}}}


@routes.add(
    "GET",
    f"{COURSE}/gradebook.csv",
    query=GradebookFileQuerySchema,
    doc=_file(CSV, "Username,Name,Email,Student number,LMS ID,Week 1\nada,Ada Lovelace,,,,8.5\n"),
)
def download_gradebook(ctx: ApiContext, course: str) -> Response:
    """Download the gradebook for a spreadsheet, Canvas or Moodle"""
    lines = export_gradebook(ctx.site, ctx.caller, course, **ctx.query)
    return download(f"{course}-gradebook-{ctx.query['format']}.csv", lines)


@routes.add(
    "GET",
    "/attempts.csv",
    query=AttemptFiltersSchema,
    doc=_file(CSV, "id,submitted_at,username,…\n7,2030-01-10T12:00:00+00:00,ada,…\n"),
)
def download_attempts_as_csv(ctx: ApiContext) -> Response:
    """Download the attempts that the caller may see, newest first"""
    return _attempts(ctx, "csv")


@routes.add(
    "GET",
    "/attempts.jsonl",
    query=AttemptFiltersSchema,
    doc=_file(JSON_LINES, '{"id":7,"username":"ada",…}\n'),
)
def download_attempts_as_json_lines(ctx: ApiContext) -> Response:
    """Download the attempts that the caller may see, one JSON object a line"""
    return _attempts(ctx, "jsonl")


def _attempts(ctx: ApiContext, format: str) -> Response:
    lines = export_attempts(ctx.site, ctx.caller, Filters(**ctx.query), format)
    return download(f"attempts.{format}", lines)
