"""The threaded worker's pool keeps quick requests apart, and lets no slow one hold up the rest."""

import time
from threading import Barrier

import pytest

from grader.web.relay import Relay


def test_quick_tasks_run_one_at_a_time_in_order():
    relay, events = Relay(4, head_start=60), []

    def task(number):
        events.append(number)
        time.sleep(0.001)
        events.append(number)

    for outcome in [relay.submit(task, number) for number in range(20)]:
        outcome.result(10)
    assert events == sorted([*range(20)] * 2)


def test_slow_tasks_use_every_thread():
    relay, meeting = Relay(4, head_start=0.001), Barrier(4)
    outcomes = [relay.submit(meeting.wait, 10) for _ in range(12)]
    assert sorted(outcome.result(20) for outcome in outcomes) == sorted([0, 1, 2, 3] * 3)


def test_a_task_that_fails_does_not_cost_its_thread():
    relay = Relay(1, head_start=60)
    with pytest.raises(ZeroDivisionError):
        relay.submit(divmod, 1, 0).result(10)
    assert relay.submit(divmod, 7, 2).result(10) == (3, 1)
