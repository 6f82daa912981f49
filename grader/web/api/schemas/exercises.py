"""Exercises and the problems posed from them."""

from marshmallow import Schema, fields

from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.schemas.basics import about

EXAMPLE_CONFIG = {"x": [2, 1], "W1": [[1, -1], [-1, 1]], "b1": [0, 0]}


class ExerciseSchema(Schema):
    id = fields.String(required=True)
    title = fields.String(required=True)
    version = fields.Integer(required=True)
    topic = fields.String(required=True)
    presets = fields.List(fields.String(), required=True, metadata=about(example=["default"]))


class LanguageQuerySchema(Schema):
    language = fields.String(load_default="en", metadata=about("en, zh-Hans or zh-Hant."))


class VariantQuerySchema(LanguageQuerySchema):
    variant = fields.String(
        load_default=DEFAULT_VARIANT,
        metadata=about("A preset's name, or a whole number that seeds generated numbers."),
    )


class AskedStepSchema(Schema):
    name = fields.String(required=True, metadata=about(example="z"))
    shape = fields.List(fields.Integer(), required=True, metadata=about(example=[2]))
    kind = fields.String(required=True, metadata=about(example="numeric"))
    options = fields.List(fields.String(), metadata=about("For a choice."))


class PosedSchema(Schema):
    id = fields.String(required=True, metadata=about("The exercise's."))
    version = fields.Integer(required=True)
    title = fields.String(required=True)
    statement = fields.String(required=True, metadata=about("Markdown, with formulas in LaTeX."))
    hint = fields.String(required=True, metadata=about("Markdown too. It may be empty."))
    config = fields.Dict(required=True, metadata=about("The numbers given.", EXAMPLE_CONFIG))
    decimals = fields.Integer(required=True, metadata=about("The precision asked for.", 3))
    steps = fields.List(fields.Nested(AskedStepSchema), required=True)
