"""For a WSGI server of your own choice: `gunicorn --preload wsgi:app`."""

from grader.server.logs import start_site
from grader.server.middleware import create_wsgi_app
from grader.services.base.site import tune_garbage_collector

app = application = create_wsgi_app(start_site())
tune_garbage_collector()
