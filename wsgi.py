"""For a WSGI server of your own choice: `gunicorn --preload wsgi:app`."""

from grader.cli.starting import start_site
from grader.services.memory import settle_in
from grader.web.app import create_app

app = application = create_app(start_site())
settle_in()
