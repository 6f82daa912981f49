"""Open edX as a test drives it."""

import os
import select
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from tests.support.lms.registration import Registration
from tests.support.lms.visitor import new_session
from tests.support.programs import need_module

_ROOT = Path(__file__).parents[4]


class OpenEdx:
    """Use as `with OpenEdx() as edx`. It has one course, in which each block is a registration."""

    def __enter__(self):
        if not find_spec("lti_consumer"):  # importing it would bring Django into this process
            need_module("lti_consumer")
        with ExitStack() as stack:
            folder = stack.enter_context(TemporaryDirectory())
            process = subprocess.Popen(
                [sys.executable, "-m", "tests.support.lms.edx.server", folder],
                cwd=_ROOT,
                env=os.environ | {"no_proxy": "*"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            assert select.select([process.stdout], [], [], 120)[0], "Open edX did not start"
            self.url = process.stdout.readline().strip()
            assert self.url, "Open edX failed to start; see its standard error"
            self._session = stack.enter_context(new_session())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def install(self, tool_url, grades="declarative"):
        """Adds a block. With "programmatic" grades the tool makes the line items."""
        return Registration(**self._control("install", tool_url=tool_url, grades=grades))

    def enrol(self, user_id, role="student", name="", email=""):
        """`role` is Open edX's: "student", "staff", "instructor", "Community TA" and so on."""
        self._control("enrol", user_id=user_id, role=role, name=name, email=email)

    def start_url(self, registration, user_id, *, deep_linking=False):
        """Launches the block, with the link that Deep Linking saved in it, if any."""
        query = {"client_id": registration.client_id, "user_id": user_id}
        return f"{self.url}/start?{urlencode(query | {'deep_linking': int(deep_linking)})}"

    def gradebook(self, registration):
        """What the block published to the course: {user id: share of full marks}."""
        return self._control("gradebook", client_id=registration.client_id)

    def _control(self, action, **arguments):
        response = self._session.post(f"{self.url}/control/{action}", json=arguments, timeout=60)
        response.raise_for_status()
        return response.json()
