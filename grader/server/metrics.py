"""`GET /metrics`, for Prometheus. Its token is a setting, so it works with the database away."""

import atexit
import hmac
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import Any

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from grader.services.base.jobs import count_jobs
from grader.services.base.site import DatabaseUnavailable, Site

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)
_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


class Metrics:
    """Counts requests across all the workers that are later forked from this process.

    prometheus_client chooses its multiprocess mode when it is first imported. So it is imported
    only once the folder for that mode exists.
    """

    def __init__(self, site: Site) -> None:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = _temporary_folder()
        from prometheus_client import CollectorRegistry, Counter, Histogram, multiprocess

        self._site = site
        self._replies = Counter(
            "grader_requests", "Replies.", ["endpoint", "status"], registry=None
        )
        self._seconds = Histogram(
            "grader_request_seconds",
            "Time until a reply begins.",
            ["endpoint"],
            buckets=_BUCKETS,
            registry=None,
        )
        self._counters_of = cache(self._create_counters)
        self._registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(self)
        self.blueprint = Blueprint("metrics", __name__)
        self.blueprint.add_url_rule("/metrics", "metrics", self._scrape)

    def count(self, endpoint: str, status: int, seconds: float) -> None:
        self._counters_of(endpoint)[status // 100].inc()
        self._seconds.labels(endpoint).observe(seconds)

    def collect(self) -> Iterator[Any]:
        """The metrics that are read from the database at each scrape."""
        from prometheus_client.core import GaugeMetricFamily

        try:
            by_state = count_jobs(self._site)
        except DatabaseUnavailable:
            by_state = {}
        yield GaugeMetricFamily("grader_database_up", "1 if the database answers.", bool(by_state))
        jobs = GaugeMetricFamily("grader_jobs", "Background jobs, on all nodes.", labels=["state"])
        for state, count in by_state.items():
            jobs.add_metric([state], count)
        yield jobs

    def _create_counters(self, endpoint: str) -> dict[int, Any]:
        """Every status starts at 0, or Prometheus would not see the first 5xx as an increase."""
        return {digit: self._replies.labels(endpoint, f"{digit}xx") for digit in range(1, 6)}

    def _scrape(self) -> Response:
        from prometheus_client import generate_latest

        sent = request.headers.get("Authorization", "")
        expected = f"Bearer {self._site.settings.metrics_token}"
        if not hmac.compare_digest(sent.encode(), expected.encode()):
            raise NotFound
        text = generate_latest(self._registry)
        return Response(text, headers={"Cache-Control": "no-store"}, content_type=_FORMAT)


def _temporary_folder() -> str:
    # It is kept in memory, because writing to a mapped file on a full disk kills the process.
    in_memory = "/dev/shm" if sys.platform == "linux" else None
    folder, owner = tempfile.mkdtemp(prefix="grader-metrics-", dir=in_memory), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # Each forked worker runs this too.
            shutil.rmtree(folder, ignore_errors=True)

    return folder
