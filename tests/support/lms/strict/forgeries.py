"""Each way to spoil a launch. A tool must refuse them all."""

from dataclasses import dataclass, field

from tests.support.lms.strict.names import LTI

ABSENT = "<absent>"


@dataclass(frozen=True)
class Forgery:
    claims: dict = field(default_factory=dict)
    header: dict = field(default_factory=dict)
    form: dict = field(default_factory=dict)
    age: int = 0  # seconds
    foreign_key: bool = False
    second_audience: str | None = None


def overlaid(values, changes):
    return {name: value for name, value in (values | changes).items() if value != ABSENT}


FORGERIES = {
    "missing_kid": Forgery(header={"kid": ABSENT}),
    "unknown_kid": Forgery(header={"kid": "never-published"}),
    "alg_none": Forgery(header={"alg": "none"}),
    "alg_hs256": Forgery(header={"alg": "HS256"}),
    "alg_rs512": Forgery(header={"alg": "RS512"}),
    "bad_signature": Forgery(foreign_key=True),
    "not_a_jwt": Forgery(form={"id_token": "not.a.jwt"}),
    "wrong_issuer": Forgery({"iss": "https://other.invalid"}),
    "wrong_audience": Forgery({"aud": "another-tool"}),
    "second_audience": Forgery(second_audience="another-tool"),
    "wrong_azp": Forgery({"azp": "another-tool"}),
    "missing_exp": Forgery({"exp": ABSENT}),
    "missing_iat": Forgery({"iat": ABSENT}),
    "expired": Forgery(age=600),
    "issued_in_future": Forgery(age=-600),
    "wrong_nonce": Forgery({"nonce": "from-an-earlier-login"}),
    "missing_nonce": Forgery({"nonce": ABSENT}),
    "wrong_state": Forgery(form={"state": "from-another-browser"}),
    "missing_state": Forgery(form={"state": ABSENT}),
    "wrong_version": Forgery({LTI + "version": "1.1.0"}),
    "missing_version": Forgery({LTI + "version": ABSENT}),
    "unknown_deployment": Forgery({LTI + "deployment_id": "never-registered"}),
    "missing_deployment": Forgery({LTI + "deployment_id": ABSENT}),
    "missing_message_type": Forgery({LTI + "message_type": ABSENT}),
    "unsupported_message_type": Forgery({LTI + "message_type": "LtiStartProctoring"}),
    "missing_roles": Forgery({LTI + "roles": ABSENT}),
    "missing_link_id": Forgery({LTI + "resource_link": {"title": "Homework"}}),
    "missing_sub": Forgery({"sub": ABSENT}),
}
