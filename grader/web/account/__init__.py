"""The pages by which people get in, and look after their accounts."""

from grader.web.account import links, people, profile, signing_in

blueprints = tuple(module.pages.blueprint for module in (signing_in, links, profile, people))
