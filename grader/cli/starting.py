"""How the commands that keep running begin."""

import logging

from grader.server.logs import start_logging
from grader.services.base.site import Site, open_site
from grader.settings import Settings

logger = logging.getLogger(__name__)


def start_site() -> Site:
    settings = Settings.from_environment()
    start_logging(settings)
    site = open_site(settings)
    for fault in site.catalogue.faults:
        logger.warning("%s", fault)
    return site
