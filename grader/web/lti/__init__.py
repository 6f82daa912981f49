"""The routes that an LMS uses, and the pages from which people look after it."""

from grader.web.lti import courses, launches, registration
from grader.web.pages import Pages

_pages = Pages("lti")
_pages.add_public("GET POST", "/lti/login", csrf=False)(launches.login)
_pages.add_public("GET POST", "/lti/launch", csrf=False)(launches.launch)
_pages.add_public("POST", "/lti/window", csrf=False)(launches.window)
_pages.add_public("GET", "/lti/jwks")(registration.jwks)
_pages.add_public("GET", "/lti/canvas.json")(registration.canvas_json)
_pages.add_public("GET", "/lti/register")(registration.register)
_pages.add("GET POST", "/lti/platforms")(registration.platforms)
_pages.add("POST", "/lti/platforms/<int:platform_id>/deployments")(registration.accept)
_pages.add("POST", "/lti/platforms/<int:platform_id>/remove")(registration.remove)
_pages.add("POST", "/lti/platforms/<int:platform_id>/reconnect")(registration.reconnect)
_pages.add("POST", "/lti/invitations")(registration.invite)
_pages.add("POST", "/lti/keys")(registration.rotate)
_pages.add("GET POST", "/lti/choose/<course>/<secret>")(courses.choose)
_pages.add("GET POST", "/teach/<course>/lms")(courses.passback)
_pages.add("POST", "/teach/<course>/lms/links/<int:link_id>")(courses.choose_grading)
_pages.add("POST", "/teach/<course>/lms/resend")(courses.resend)
_pages.add("POST", "/teach/<course>/lms/roster")(courses.sync)

blueprints = (_pages.blueprint,)
