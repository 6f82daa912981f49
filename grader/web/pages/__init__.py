"""What every page is built on."""

from grader.web.languages import current_language, translate
from grader.web.pages.addresses import public_address
from grader.web.pages.cookies import current_caller
from grader.web.pages.forms import flash, form_errors, page_paging
from grader.web.pages.routes import Pages, Visit

__all__ = [
    "Pages",
    "Visit",
    "current_caller",
    "current_language",
    "flash",
    "form_errors",
    "page_paging",
    "public_address",
    "translate",
]
