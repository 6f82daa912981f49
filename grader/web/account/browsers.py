"""Lets a browser show that it has signed in to an account before, which throttling rewards."""

import secrets
from datetime import timedelta

from flask import redirect, request
from itsdangerous import BadData, URLSafeSerializer
from werkzeug.wrappers import Response

from grader.services.people.passwords import SignInSource
from grader.services.people.sessions import SignIn
from grader.web.context import current_site
from grader.web.pages.addresses import local_path
from grader.web.pages.cookies import cookie_name, is_https, remember

_COOKIE = "grader-browser"
_KEPT = timedelta(days=365)


def source_of_request() -> SignInSource:
    address = request.remote_addr or ""
    try:
        person, browser = _signer().loads(request.cookies.get(cookie_name(_COOKIE), ""))
    except BadData:
        return SignInSource(address)
    return SignInSource(address, person, browser)


def welcome(sign_in: SignIn, target: str | None = None) -> Response:
    """Sign this browser in to an account, and send it on."""
    remember(sign_in)
    return mark_as_known(redirect(local_path(target), 303), sign_in)


def mark_as_known(reply: Response, sign_in: SignIn) -> Response:
    proof = _signer().dumps([sign_in.person, secrets.token_hex(8)])
    reply.set_cookie(
        cookie_name(_COOKIE), proof, _KEPT, secure=is_https(), httponly=True, samesite="Lax"
    )
    return reply


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_site().secret_key, salt=_COOKIE)
