"""Open edX's real LTI platform code, run in a process of its own."""

from tests.support.lms.edx.platform import OpenEdx

__all__ = ["OpenEdx"]
