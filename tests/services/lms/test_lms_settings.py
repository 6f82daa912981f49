"""The operator's settings for reaching an LMS."""

import pytest

from grader.errors import OperatorError
from grader.settings import Settings


def test_the_settings_are_off_until_set_plainly():
    assert Settings.from_environment({"GRADER_LMS_ALLOW_HTTP": "1"}).lms_allow_http
    default = Settings.from_environment({})
    assert (default.lms_allow_http, default.lms_allow_private) == (False, False)
    for name in ("GRADER_LMS_ALLOW_PRIVATE", "GRADER_LMS_CA_FILE"):
        with pytest.raises(OperatorError, match=name):
            Settings.from_environment({name: "perhaps"})
