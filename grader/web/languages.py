"""Chooses the visitor's language, and writes text, times and numbers in it."""

from datetime import date, datetime
from functools import cache, lru_cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path
from zoneinfo import ZoneInfo

from babel.dates import format_date
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal, format_percent
from babel.support import Translations
from flask import Flask, g, request, session
from markupsafe import Markup, escape

from grader.errors import Message
from grader.services.assignments.deadlines import last_moment

ENGLISH = "en"
LANGUAGES = {ENGLISH: "English", "zh-Hans": "简体中文", "zh-Hant": "繁體中文"}
CHOSEN = "language"
LMS_LOCALE = "lms_locale"
TRANSLATIONS = Path(__file__).with_name("translations")
_TRADITIONAL_REGIONS = {"tw", "hk", "mo"}

NOTHING = "–"


def current_language() -> str:
    """The language that the visitor chose, or else the LMS's, the browser's, or English."""
    language: str | None = g.get("language")
    if language is None:
        language = g.language = _preferred_language()
    return language


def _preferred_language() -> str:
    if (chosen := session.get(CHOSEN)) in LANGUAGES:
        return str(chosen)
    by_preference = sorted(request.accept_languages, key=lambda entry: -entry[1])
    tags = [session.get(LMS_LOCALE, ""), *(tag for tag, quality in by_preference if quality > 0)]
    return next(filter(None, map(_language_of, tags)), ENGLISH)


def reconsider_language() -> None:
    """Call this when someone signs in or out, since a request settles its language only once."""
    g.pop("language", None)


def current_locale() -> str:
    return locale_of(current_language())


def locale_of(language: str) -> str:
    return language.replace("-", "_")


def translate(text: Message | str) -> str:
    """Translate a Message. A plain string is a user's own text, and is returned unchanged."""
    if isinstance(text, Message):
        return text.render(_translations().gettext)
    return text


def read_areas(locale: str) -> dict[Path, Catalog]:
    files = sorted((TRANSLATIONS / locale).glob("*.po"))
    return {file: read_po(BytesIO(file.read_bytes()), locale, abort_invalid=True) for file in files}


def register_languages(app: Flask) -> None:
    app.jinja_env.add_extension("jinja2.ext.i18n")
    app.jinja_env.install_gettext_callables(  # type: ignore[attr-defined]
        gettext=lambda *words: _translations().gettext(*words),
        ngettext=lambda *words: _translations().ngettext(*words),
        pgettext=lambda *words: _translations().pgettext(*words),
        newstyle=True,
    )
    # Jinja's own `_` looks `gettext` up anew at each call.
    app.jinja_env.globals["_"] = app.jinja_env.globals["gettext"]


def _translations() -> GNUTranslations:
    return _compiled(current_locale())


@cache
def _compiled(locale: str) -> GNUTranslations:
    merged = Catalog(locale, fuzzy=False)
    for area in read_areas(locale).values():
        for entry in area:
            if entry.id:
                merged[entry.id] = entry
    binary = BytesIO()
    write_mo(binary, merged)
    return Translations(BytesIO(binary.getvalue()))


def _language_of(tag: str) -> str | None:
    language, *details = tag.lower().replace("_", "-").split("-")
    if language != "zh":
        return ENGLISH if language == ENGLISH else None
    by_region = "hans" not in details and _TRADITIONAL_REGIONS.intersection(details)
    return "zh-Hant" if "hant" in details or by_region else "zh-Hans"


def moment(
    when: datetime | None, zone: str = "UTC", named: bool = True, seconds: bool = False
) -> str:
    if when is None:
        return NOTHING
    local = when.astimezone(ZoneInfo(zone))
    time = f"{local:%H:%M:%S}" if seconds else f"{local:%H:%M}"
    text = f"{_day(local.date(), current_locale())} {time}"
    shown = escape(f"{text} ({zone})" if named else text)
    return Markup(f'<time datetime="{local.isoformat(timespec="seconds")}">{shown}</time>')


def deadline(
    when: datetime | None, zone: str = "UTC", named: bool = True, seconds: bool = False
) -> str:
    """Format a deadline. With `seconds`, 23:59 is shown as 23:59:59.

    A deadline that is not on a whole minute always shows its seconds.
    """
    if when is None:
        return NOTHING
    last = last_moment(when)
    return moment(last, zone, named, seconds or last == when)


def percent(share: float | None) -> str:
    """Format a share as a percentage, without ever rounding up to 100%."""
    if share is None:
        return NOTHING
    return _percent(min(share, 0.999) if share < 1 else share, current_locale())


def number(value: float | None) -> str:
    return NOTHING if value is None else _number(value + 0.0, current_locale())


# Babel is slow, and a class's pages show the same few days, scores and points again and again.


@lru_cache(maxsize=1024)
def _day(day: date, locale: str) -> str:
    return format_date(day, locale=locale)


@lru_cache(maxsize=1024)
def _percent(share: float, locale: str) -> str:
    return format_percent(share, "0.#%", locale)


@lru_cache(maxsize=1024)
def _number(value: float, locale: str) -> str:
    return format_decimal(value, "#,##0.##", locale)
