"""Serves lti-consumer-xblock's Django views, prints their address, and ends with its input."""

import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application

from tests.support.lms.loopback import serve


def main(folder):
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder) / "edx.sqlite"}
    options = {"transaction_mode": "IMMEDIATE", "init_command": "PRAGMA synchronous=OFF"}
    settings.configure(
        SECRET_KEY="for tests only",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF="tests.support.lms.edx.site",
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "lti_consumer"],
        MIDDLEWARE=["tests.support.lms.edx.site.signed_in"],
        DATABASES={"default": database | {"OPTIONS": options}},
        MIGRATION_MODULES={"lti_consumer": None, "auth": None, "contenttypes": None},
        TEMPLATES=[
            {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
        ],
        LOGGING={
            "version": 1,
            "disable_existing_loggers": False,
            "handlers": {"stderr": {"class": "logging.StreamHandler", "level": "ERROR"}},
            "root": {"handlers": ["stderr"]},
        },
        USAGE_ID_PATTERN=r"(?P<usage_id>block-v1:[^/]+)",
        PLATFORM_NAME="Open edX",
    )
    django.setup()
    call_command("migrate", run_syncdb=True, verbosity=0)
    with serve(get_wsgi_application()) as port:
        settings.LMS_ROOT_URL = f"http://localhost:{port}"
        print(settings.LMS_ROOT_URL, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1])
