"""Exercises and the problems posed from them."""

from marshmallow import Schema, fields

from grader.services.exercises import DEFAULT_VARIANT
from grader.web.api.schemas.basics import PagingSchema, about, slug

EXAMPLE_CONFIG = {"x": [2, 1], "W1": [[1, -1], [-1, 1]], "b1": [0, 0]}
EXAMPLE_TEXT = """# A neuron

Find $z$.

```network
x = vary([2, 1], -3, 3)
w = [1, -2]
z = w @ x
```
"""


class ExerciseSchema(Schema):
    id = fields.String(required=True)
    title = fields.String(required=True)
    version = fields.Integer(required=True)
    topic = fields.String(required=True)
    presets = fields.List(fields.String(), required=True, metadata=about(example=["default"]))


class LanguageQuerySchema(Schema):
    language = fields.String(load_default="en", metadata=about("en, zh-Hans or zh-Hant."))


class CourseQuerySchema(Schema):
    course = fields.String(metadata=about("Adds the exercises that this course has in practice."))


class CatalogueQuerySchema(PagingSchema, CourseQuerySchema):
    pass


class VariantQuerySchema(LanguageQuerySchema, CourseQuerySchema):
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


class VersionQuerySchema(Schema):
    version = fields.Integer(metadata=about("By default the newest."))


class ExerciseTextSchema(Schema):
    text = fields.String(required=True, metadata=about("The whole formula file.", EXAMPLE_TEXT))


class PracticeSchema(Schema):
    in_practice = fields.Boolean(required=True, truthy={True}, falsy={False})


class CopySchema(Schema):
    course = slug("nn-102")
    id = slug("dense-layer", required=False)


class UseSchema(Schema):
    assignment = fields.String(required=True)
    problem = fields.String(required=True)
    version = fields.Integer(required=True, metadata=about("The one that the problem is on."))
    students = fields.Integer(required=True, metadata=about("How many have seen it."))
    older_marks = fields.Integer(
        required=True, metadata=about("Attempts that were last marked by another version.")
    )


class CourseExerciseSchema(ExerciseTextSchema):
    id = slug("dense-layer")
    title = fields.String(required=True)
    version = fields.Integer(required=True)
    saved_at = fields.DateTime(required=True)
    pictures = fields.Dict(
        required=True, metadata=about("The SHA-256 of each, by name.", {"net.png": "9f86d081…"})
    )
    in_practice = fields.Boolean(required=True)
    used_in = fields.List(fields.Nested(UseSchema), required=True)
    warnings = fields.List(
        fields.String(), required=True, metadata=about("After a save, also the check's findings.")
    )
