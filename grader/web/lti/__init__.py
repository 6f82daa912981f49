"""The routes that an LMS uses, and the pages from which people look after it."""

from grader.web.lti import choosing, courses, launching, registering
from grader.web.pages import Pages

_pages = Pages("lti")
_pages.add_public("GET POST", "/lti/login", csrf=False)(launching.login)
_pages.add_public("GET POST", "/lti/launch", csrf=False)(launching.launch)
_pages.add_public("POST", "/lti/window", csrf=False)(launching.window)
_pages.add_public("GET", "/lti/jwks")(registering.jwks)
_pages.add_public("GET", "/lti/canvas.json")(registering.canvas_json)
_pages.add_public("GET", "/lti/register")(registering.register)
_pages.add("GET POST", "/lti/platforms")(registering.platforms)
_pages.add("POST", "/lti/platforms/<int:platform_id>/deployments")(registering.accept)
_pages.add("POST", "/lti/platforms/<int:platform_id>/remove")(registering.remove)
_pages.add("POST", "/lti/invitations")(registering.invite)
_pages.add("POST", "/lti/keys")(registering.rotate)
_pages.add("GET POST", "/lti/choose/<course>/<secret>")(choosing.choose)
_pages.add("GET", "/teach/<course>/lms")(courses.passback)
_pages.add("POST", "/teach/<course>/lms/resend")(courses.resend)
_pages.add("POST", "/teach/<course>/lms/roster")(courses.sync)

blueprints = (_pages.blueprint,)
