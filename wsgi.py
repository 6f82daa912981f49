"""For a WSGI server of your own choice: `gunicorn --preload wsgi:app`."""

from grader.services.site import open_site
from grader.settings import Settings
from grader.web.app import create_app

app = application = create_app(open_site(Settings.from_environment()))
