"""The source of time that callers pass in."""

from collections.abc import Callable
from datetime import datetime

Clock = Callable[[], datetime]  # with a time zone
