"""Schemas and routes for exams on paper."""

from collections.abc import Mapping, Sequence

from marshmallow import Schema, fields

from grader.marking import Problem
from grader.services.attempts.store import Attempt
from grader.services.exams import entries, overview, printing, sittings
from grader.services.exams.overview import PaperState
from grader.services.exams.papers import ExamAddress, Paper
from grader.web.api.attempts import AttemptSchema, SubmissionSchema
from grader.web.api.fields import PagingSchema, about, page_of, slug, text_or_null
from grader.web.api.routes import ASSIGNMENT, ApiContext, Routes

_PAPERS = f"{ASSIGNMENT}/papers"
_ABSENCE = f"{ASSIGNMENT}/absences/<path:username>"
_CODE = "KX4-7MD"

routes = Routes("papers", "Exams on paper. Each route is a 409 for any other assignment.")


class PrintedProblemSchema(Schema):
    slug = slug("forward")
    config = fields.Dict(required=True, metadata=about("The numbers on this paper."))
    solution = fields.Dict(
        required=True, metadata=about("The steps that are asked.", {"z": [1, -1], "y": [3]})
    )
    entries = fields.List(
        fields.Nested(AttemptSchema), metadata=about("Only for a single paper. Newest first.")
    )


class PaperSchema(Schema):
    code = fields.String(required=True, metadata=about(example=_CODE))
    username = text_or_null("Who wrote on it. Null for a spare that nobody has been given.")
    is_spare = fields.Boolean(required=True)
    problems = fields.List(fields.Nested(PrintedProblemSchema), required=True)


class PapersWantedSchema(Schema):
    section = fields.String(allow_none=True, metadata=about("Only for this section."))


class SparesWantedSchema(Schema):
    count = fields.Integer(
        required=True, strict=True, metadata=about(minimum=0, maximum=printing.MAX_SPARES)
    )


class EntrySchema(SubmissionSchema):
    seen = fields.Integer(
        strict=True,
        allow_none=True,
        metadata=about("The `id` of the latest entry that you know of, or 0. If it is not, 409."),
    )


class EntriesSchema(Schema):
    problems = fields.Dict(
        values=fields.Nested(EntrySchema),
        required=True,
        metadata=about("By slug.", {"forward": {"answers": {"y": 3}, "seen": 0}}),
    )


class WriterSchema(Schema):
    username = fields.String(required=True)


class SittingSchema(Schema):
    username = fields.String(required=True, attribute="student.username")
    name = fields.String(required=True, allow_none=True, attribute="student.name")
    code = text_or_null("Of the paper that they wrote on.", _CODE)
    is_spare = fields.Boolean(required=True)
    entered = fields.Integer(required=True, metadata=about("How many problems have an entry."))
    state = fields.String(required=True, metadata=about(enum=[*map(str, PaperState)]))


class SittingQuerySchema(PagingSchema):
    state = fields.String(metadata=about(enum=[*map(str, PaperState)]))
    section = fields.String()
    search = fields.String(metadata=about("A part of a name, an email or a student number."))


@routes.add("POST", _PAPERS, body=PapersWantedSchema, reply=page_of(PaperSchema))
def make_papers(ctx: ApiContext, **path: str) -> object:
    """Fix every student's numbers, and list their papers with the keys

    It is safe to repeat: a student who has a paper keeps it. The reply is the whole list.
    """
    address = ExamAddress(**path)
    printing.issue_papers(ctx.site, ctx.caller, address, **ctx.body)
    chosen = printing.choose_papers(
        ctx.site, ctx.caller, address, issue=printing.Issue(), **ctx.body
    )
    return _prepared(ctx, address, chosen)


@routes.add(
    "POST",
    f"{ASSIGNMENT}/spare-papers",
    body=SparesWantedSchema,
    reply=page_of(PaperSchema),
    status=201,
)
def make_spare_papers(ctx: ApiContext, **path: str) -> object:
    """Make papers with no name, which can be given to anyone afterwards"""
    site, caller, address = ctx.site, ctx.caller, ExamAddress(**path)
    issue = printing.issue_papers(site, caller, address, named=False, spares=ctx.body["count"])
    chosen = printing.choose_papers(site, caller, address, named=False, issue=issue)
    return _prepared(ctx, address, chosen)


@routes.add("DELETE", _PAPERS, status=204)
def discard_papers(ctx: ApiContext, **path: str) -> None:
    """Discard all papers, so that the problems can change; 409 once any is entered"""
    printing.discard_papers(ctx.site, ctx.caller, ExamAddress(**path))


@routes.add("GET", f"{_PAPERS}/<code>", reply=PaperSchema)
def get_paper(ctx: ApiContext, code: str, **path: str) -> object:
    """Get a paper, with every entry and who made it"""
    return _whole(ctx, ExamAddress(**path), code)


@routes.add("POST", f"{_PAPERS}/<code>/entries", body=EntriesSchema, reply=PaperSchema)
def enter_paper(ctx: ApiContext, code: str, **path: str) -> object:
    """Enter or correct some or all problems of a paper

    All are stored, or none. Empty `answers` record that the student left the problem blank.
    """
    typed = {name: entries.Entry(**entry) for name, entry in ctx.body["problems"].items()}
    entries.enter_paper(ctx.site, ctx.caller, ExamAddress(**path), code, typed)
    return _whole(ctx, ExamAddress(**path), code)


@routes.add("PUT", f"{_PAPERS}/<code>/writer", body=WriterSchema, reply=PaperSchema)
def give_paper(ctx: ApiContext, code: str, **path: str) -> object:
    """Say which student wrote on a paper. Its entries become theirs"""
    sittings.give_paper(ctx.site, ctx.caller, ExamAddress(**path), code, ctx.body["username"])
    return _whole(ctx, ExamAddress(**path), code)


@routes.add("GET", f"{ASSIGNMENT}/sittings", query=SittingQuerySchema, reply=page_of(SittingSchema))
def list_sittings(ctx: ApiContext, **path: str) -> object:
    """List the students, each with their paper and how far it is entered"""
    filters = {name: ctx.query.get(name) for name in ("state", "section", "search")}
    return overview.list_sittings(ctx.site, ctx.caller, ExamAddress(**path), ctx.paging, **filters)


@routes.add("PUT", _ABSENCE, status=204)
def mark_absent(ctx: ApiContext, username: str, **path: str) -> None:
    """Take an absent student's paper off the list of those to enter"""
    sittings.mark_absent(ctx.site, ctx.caller, ExamAddress(**path), username)


@routes.add("DELETE", _ABSENCE, status=204)
def mark_present(ctx: ApiContext, username: str, **path: str) -> None:
    """Put a student's paper back on the list of those to enter"""
    sittings.mark_absent(ctx.site, ctx.caller, ExamAddress(**path), username, absent=False)


def _prepared(ctx: ApiContext, address: ExamAddress, chosen: Sequence[Paper]) -> object:
    ready = printing.prepare_papers(ctx.site, ctx.caller, address, [each.code for each in chosen])
    return {"items": list(map(_described, ready)), "next": None}


def _whole(ctx: ApiContext, address: ExamAddress, code: str) -> object:
    view = entries.view_paper(ctx.site, ctx.caller, address, code)
    return _described(view.posed, view.entries)


def _described(
    ready: printing.PosedPaper, entered: Mapping[str, Sequence[Attempt]] | None = None
) -> object:
    paper = ready.paper
    problems = [
        {"slug": problem.slug, "config": posed.config, "solution": _key(posed.problem)}
        | ({"entries": entered[problem.slug]} if entered else {})
        for problem, posed in ready.problems
    ]
    username = paper.student and paper.student.username
    return vars(paper) | {"username": username, "problems": problems}


def _key(problem: Problem) -> dict[str, object]:
    solution = problem.solution()
    return {step.name: solution[step.name] for step in problem.asked}
