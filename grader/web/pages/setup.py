"""Sets up the session cookie, the languages, Jinja and the security headers for all pages."""

import secrets
from collections.abc import MutableMapping
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request, url_for
from flask.templating import Environment
from flask_wtf.csrf import generate_csrf

from grader.errors import Message
from grader.services.people.passwords import SHORTEST
from grader.web import languages
from grader.web.figures import inline, plain, typeset
from grader.web.languages import LANGUAGES, current_language, register_languages, translate
from grader.web.pages import fields, forms
from grader.web.pages.cookies import Cookies, current_caller
from grader.web.pages.security import Framers, protect, public_address, way_back


class _Templates(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each `import` in a template walks through these, which is slow in Jinja's ChainMap."""
        return {**self.globals, **(d or {})}


def register_pages(app: Flask, framers: Framers = lambda site: ()) -> None:
    # A token lasts as long as its cookie, since a worksheet may lie open for hours.
    app.config.update(WTF_CSRF_TIME_LIMIT=None, MAX_FORM_PARTS=5000)
    app.session_interface = Cookies()
    app.jinja_environment = _Templates
    app.jinja_options = {"finalize": _shown, "trim_blocks": True, "lstrip_blocks": True}
    register_languages(app)
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.filters.update(
        translate=translate,
        typeset=lambda words: inline(translate(words)),
        markdown=typeset,
        plain=lambda words: plain(translate(words)),
        moment=languages.moment,
        deadline=languages.deadline,
        percent=languages.percent,
        number=languages.number,
        local_text=fields.local_text,
        number_text=fields.number_text,
        json_text=forms.json_text,
        setting_text=forms.setting_text,
        link_url=lambda link: link.url(public_address()),
    )
    app.jinja_env.globals.update(
        csrf_token=generate_csrf,
        new_form_id=secrets.token_urlsafe,
        typed=forms.typed,
        languages=LANGUAGES,
        shortest_password=SHORTEST,
        way_back=way_back,
        url_at_cursor=_url_at_cursor,
        request=request,
    )
    app.context_processor(lambda: {"visitor": current_caller(), "language": current_language()})
    app.after_request(lambda reply: protect(reply, framers))


def _shown(value: object) -> object:
    return translate(value) if isinstance(value, Message) else value


def _url_at_cursor(cursor: str | None, endpoint: str | None) -> str:
    query = request.args.copy()
    query.setlist("cursor", [cursor] if cursor else [])
    path = url_for(endpoint or str(request.endpoint), **(request.view_args or {}))
    return f"{path}?{urlencode(list(query.items(multi=True)))}"
