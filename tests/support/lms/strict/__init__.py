"""A platform of our own that refuses whatever Moodle, Canvas or the specifications would."""

from tests.support.lms.strict.forgeries import FORGERIES
from tests.support.lms.strict.platform import StrictLms

__all__ = ["FORGERIES", "StrictLms"]
