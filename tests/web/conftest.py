"""Makes the browser's fixtures known to the tests of the pages."""

from tests.support.browser import chromium, live, open_page, page

__all__ = ["chromium", "live", "open_page", "page"]
