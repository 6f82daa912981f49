"""For a WSGI server of your own choice: `gunicorn --preload wsgi:app`."""

from grader.services.site import open_site
from grader.settings import Settings
from grader.web.app import create_app
from grader.web.monitoring.logs import start_logging

settings = Settings.from_environment()
start_logging(settings)
app = application = create_app(open_site(settings))
