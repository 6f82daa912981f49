"""A clock that moves only when a test moves it."""

from datetime import UTC, datetime, timedelta

START = datetime(2030, 1, 10, 12, 0, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)

    def after(self, **amount):
        """A time from now, as the API takes and gives it."""
        return (self.now + timedelta(**amount)).isoformat()
