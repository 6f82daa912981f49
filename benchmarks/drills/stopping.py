"""The server is killed, or asked to stop."""

import json
import os
import signal
import time
from collections.abc import Sequence
from http.client import HTTPConnection
from urllib.parse import urlsplit

from benchmarks.drills.course import open_course
from benchmarks.drills.crowd import Crowd
from grader.settings import Settings
from tests.support.server import serving


def kill_9(settings: Settings, times: int, options: Sequence[str] = ()) -> str:
    course = open_course(settings)
    with Crowd(course) as crowd:
        # The last server only takes what the students send again.
        for _ in range(times + 1):
            with serving(course.settings, *options) as server:
                crowd.url = server.url
                crowd.wait_for_attempts()
                os.killpg(server.process.pid, signal.SIGKILL)
                # Its port is free now, and may become somebody else's.
                crowd.url = ""
    return f"{times} kills; {crowd.audit(None)}"


def terminate(settings: Settings, options: Sequence[str] = ()) -> str:
    """A request that is half sent when SIGTERM comes is still answered."""
    course = open_course(settings)
    with serving(course.settings, *options) as server, Crowd(course, server.url) as crowd:
        slow = HTTPConnection(urlsplit(server.url).netloc, timeout=30)
        body = json.dumps({"slug": "late", "title": "Late", "timezone": "UTC"}).encode()
        headers = {"Authorization": f"Bearer {course.tokens['prof']}"}
        slow.request(
            "POST", "/api/v1/courses", body[:5], headers | {"Content-Length": str(len(body))}
        )
        crowd.wait_for_attempts(60)
        server.process.terminate()
        time.sleep(0.5)
        crowd.url = ""
        slow.send(body[5:])
        assert slow.getresponse().status == 201
        slow.close()
        assert server.process.wait(30) == 0
    return crowd.audit(None, all_answered=True)
