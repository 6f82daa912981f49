"""Tells the workers, through huey, that there is something to do."""

import logging
from collections.abc import Callable

from huey import Huey

from grader.services.site import Site
from grader.storage.queue import open_queue

logger = logging.getLogger(__name__)

Perform = Callable[..., object]


def enqueue(site: Site, task: str, *arguments: object) -> None:
    """Call it after the commit that recorded the work. `task` is a name in `worker.TASKS`."""
    queue = open_queue(site.database)
    try:
        register(queue, lambda *_: None)(task, *arguments)
    except Exception:
        logger.warning(
            "The task %s could not be queued; a sweep will find it.", task, exc_info=True
        )
    finally:
        queue.storage.close()


def register(queue: Huey, perform: Perform) -> Perform:
    """Huey knows a single task, so that a sender need not import what the worker will run."""

    def task(name: str, *arguments: object) -> None:
        perform(name, *arguments)

    send: Perform = queue.task()(task)
    return send
