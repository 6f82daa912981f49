"""Routes for the catalogue of exercises."""

from grader.services.exercises import pose_practice
from grader.web.api.routes import Call, Routes
from grader.web.api.schemas.basics import PagingSchema, page_of
from grader.web.api.schemas.exercises import ExerciseSchema, PosedSchema, VariantQuerySchema

routes = Routes("exercises", "The installed exercises.")


@routes.add("GET", "/exercises", query=PagingSchema, reply=page_of(ExerciseSchema))
def list_exercises(call: Call) -> object:
    """List the exercises, in the order of a course"""
    entries = [
        {
            "id": p.id,
            "title": p.title(),
            "version": p.version,
            "topic": p.topic,
            "presets": p.presets,
        }
        for p in call.site.catalogue
    ]
    return call.paging.page_of_list(entries)


@routes.add("GET", "/exercises/<exercise>", query=VariantQuerySchema, reply=PosedSchema)
def get_exercise(call: Call, exercise: str) -> object:
    """Get an exercise's numbers and steps, for practice"""
    posed = pose_practice(call.site, exercise, call.query["variant"])
    return posed.plugin.describe(posed.problem, call.query["language"])
