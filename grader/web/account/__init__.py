"""The pages for signing in and for managing accounts."""

from grader.web.account import people, profile, sign_in

blueprints = tuple(
    pages.blueprint for pages in (sign_in.pages, sign_in.link_pages, profile.pages, people.pages)
)
