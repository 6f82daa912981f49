"""What every page is built on."""

from grader.web.languages import current_language, translate
from grader.web.pages.cookies import current_caller
from grader.web.pages.forms import flash, form_errors, page_paging
from grader.web.pages.routes import PageContext, Pages
from grader.web.pages.security import public_address

__all__ = [
    "PageContext",
    "Pages",
    "current_caller",
    "current_language",
    "flash",
    "form_errors",
    "page_paging",
    "public_address",
    "translate",
]
