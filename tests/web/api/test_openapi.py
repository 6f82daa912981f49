"""The OpenAPI document is complete, and the server keeps to it whatever it is sent."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from jsonschema_rs import validator_for
from schemathesis import GenerationMode, checks

from tests.support.databases import on_postgresql, on_sqlite
from tests.support.school import ASSIGNMENT, RIGHT

DOCUMENT = "/api/v1/openapi.json"
CASES_EACH = 3


def operations(document):
    for path, item in document["paths"].items():
        for method in item.keys() - {"parameters"}:
            yield f"{method} {path}", item.get("parameters", []), item[method]


@on_sqlite
def test_every_operation_is_described_and_every_body_has_a_valid_example(app):
    document = app.test_client().get(DOCUMENT).json
    for name, in_path, operation in operations(document):
        assert operation["summary"], name
        assert all(each["description"] and each["example"] for each in in_path), name
        for body in (operation.get("requestBody", {}), *operation["responses"].values()):
            for kind, content in body.get("content", {}).items():
                if kind.endswith("json"):
                    schema = content["schema"] | {"components": document["components"]}
                    validator_for(schema).validate(content["example"])
                else:
                    assert content["schema"]["examples"], name


@on_postgresql
@pytest.mark.slow
def test_generated_requests_get_no_500_and_no_reply_outside_the_schema(app, classroom):
    classroom.assign()
    admin = classroom.account("admin", "admin")
    known = {"course": "nn", "assignment": "hw", "problem": "p", "exercise": "mlp-forward"}
    known |= {"username": "ada", "step": "h", "attempt_id": classroom.ada.submit(RIGHT)["id"]}
    known |= {"job_id": admin.post(f"{ASSIGNMENT}/regrades", {}, 200)["id"]}
    schemathesis.checks.load_all_checks()
    wanted = [
        checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    found = [
        each.ok() for each in schemathesis.openapi.from_wsgi(DOCUMENT, app).get_all_operations()
    ]
    statuses = set()
    for operation in sorted(found, key=lambda each: each.method.upper() == "DELETE"):
        for mode in GenerationMode:

            @seed(7)
            @settings(
                max_examples=CASES_EACH,
                phases=[Phase.generate],
                database=None,
                deadline=None,
                suppress_health_check=list(HealthCheck),
            )
            @given(operation.as_strategy(generation_mode=mode))
            def send(case):
                # Made-up names would stop nearly every request at a 404.
                for name in known.keys() & (case.path_parameters or {}).keys():
                    case.path_parameters[name] = known[name]
                # This client offers to take compressed replies, but cannot unpack them.
                signed = {"Authorization": f"Bearer {admin.token}", "Accept-Encoding": "identity"}
                statuses.add(case.call_and_validate(headers=signed, checks=wanted).status_code)

            send()
    assert {200, 201, 422} <= statuses
