"""`GET /metrics`, for Prometheus. Its token is a setting, so it works with the database away."""

import hmac
from collections.abc import Iterator

from flask import Blueprint, Response, current_app, request
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from werkzeug.exceptions import NotFound

from grader.services.site import DatabaseUnavailable, Site
from grader.services.upkeep import count_jobs
from grader.web.context import current_site
from grader.web.monitoring.recorder import TALLY
from grader.web.monitoring.tally import BOUNDS, Tally

blueprint = Blueprint("metrics", __name__)

_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


@blueprint.get("/metrics")
def metrics() -> Response:
    token = current_site().settings.metrics_token
    sent = request.headers.get("Authorization", "")
    if not (token and hmac.compare_digest(sent.encode(), f"Bearer {token}".encode())):
        raise NotFound
    text = generate_latest(_Readings())
    return Response(text, headers={"Cache-Control": "no-store"}, content_type=_FORMAT)


class _Readings(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_requests(current_app.extensions[TALLY])
        yield from _of_database(current_site())


def _of_requests(tally: Tally) -> Iterator[Metric]:
    counts = CounterMetricFamily("grader_requests", "Replies.", labels=["endpoint", "status"])
    times = HistogramMetricFamily(
        "grader_request_seconds", "Time until a reply begins.", labels=["endpoint"]
    )
    for endpoint, total in tally.totals():
        for status, count in total.by_status.items():
            counts.add_metric([endpoint, status], count)
        buckets = list(zip(map(floatToGoString, BOUNDS), total.within_bounds, strict=True))
        times.add_metric([endpoint], buckets, total.seconds)
    yield from (counts, times)


def _of_database(site: Site) -> Iterator[Metric]:
    try:
        by_state = count_jobs(site)
    except DatabaseUnavailable:
        by_state = {}
    yield GaugeMetricFamily("grader_database_up", "1 if the database answers.", bool(by_state))
    jobs = GaugeMetricFamily("grader_jobs", "Background jobs, on all nodes.", labels=["state"])
    for state, count in by_state.items():
        jobs.add_metric([state], count)
    yield jobs
