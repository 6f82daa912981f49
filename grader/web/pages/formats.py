"""Times and numbers as a page shows them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from babel.dates import format_date
from babel.numbers import format_decimal, format_percent
from markupsafe import Markup

from grader.services.assignments.deadlines import last_moment
from grader.web.languages import current_locale

NOTHING = "–"


def moment(
    when: datetime | None, zone: str = "UTC", named: bool = True, seconds: bool = False
) -> str:
    if when is None:
        return NOTHING
    local = when.astimezone(ZoneInfo(zone))
    time = f"{local:%H:%M:%S}" if seconds else f"{local:%H:%M}"
    text = f"{format_date(local, locale=current_locale())} {time}"
    return Markup('<time datetime="{}">{}</time>').format(
        local.isoformat(timespec="seconds"), f"{text} ({zone})" if named else text
    )


def deadline(
    when: datetime | None, zone: str = "UTC", named: bool = True, seconds: bool = False
) -> str:
    """With `seconds`, 23:59 shows as 23:59:59. One that ends within a minute always has them."""
    if when is None:
        return NOTHING
    last = last_moment(when)
    return moment(last, zone, named, seconds or last == when)


def percent(share: float | None) -> str:
    """Only full marks show as 100%."""
    if share is None:
        return NOTHING
    return format_percent(min(share, 0.999) if share < 1 else share, "0.#%", current_locale())


def number(value: float | None) -> str:
    return NOTHING if value is None else format_decimal(value, "#,##0.##", current_locale())
