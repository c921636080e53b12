"""What `/metrics` shows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric


class GitHubUse(Protocol):
    @property
    def requests(self) -> Mapping[Any, int]:
        """Count the requests to GitHub, by method and status."""

    @property
    def rate_left(self) -> Mapping[Any, int]:
        """Return what is left of each rate limit, by installation and resource.

        `/metrics` may be public, so it names no installation.
        """


@dataclass(frozen=True, slots=True)
class Depth:
    counts: Mapping[str, int]
    """Tasks by state, over all replicas, at one instant."""
    age: float
    """Seconds for which the longest-waiting task has been due."""


class Metrics:
    def __init__(self, github: GitHubUse) -> None:
        self._github = github
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.deliveries = Counter(
            "firstfail_deliveries", "Deliveries, by result.", ["result"], registry=self._registry
        )
        self.tasks = Counter(
            "firstfail_tasks", "Tries, by result.", ["task", "result"], registry=self._registry
        )
        self.time_to_comment = Histogram(
            "firstfail_time_to_comment_seconds",
            "From a delivery to the comment that it caused.",
            buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800),
            registry=self._registry,
        )

    def page(self, depth: Depth | None) -> bytes:
        """Render `/metrics`.

        Without `depth` the queue's figures are left out, since a zero would mean all done.
        """
        queue = _queue(depth) if depth else ()
        return generate_latest(_Page([*queue, *_use(self._github), *self._registry.collect()]))


@dataclass(frozen=True, slots=True)
class _Page:
    metrics: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.metrics


def _queue(depth: Depth) -> Iterator[Metric]:
    tasks = GaugeMetricFamily("firstfail_queue_depth", "Tasks not yet done.", labels=["state"])
    for state, count in depth.counts.items():
        tasks.add_metric([state], count)
    yield tasks
    yield GaugeMetricFamily(
        "firstfail_queue_age_seconds", "How long the oldest waiting task has been due.", depth.age
    )


def _use(github: GitHubUse) -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "firstfail_github_requests", "Requests to GitHub.", labels=["method", "status"]
    )
    left = GaugeMetricFamily(
        "firstfail_github_rate_limit_remaining",
        "The least that any installation has left of a rate limit.",
        labels=["resource"],
    )
    for (method, status), count in github.requests.items():
        requests.add_metric([method, str(status)], count)
    least: dict[str, int] = {}
    for (_, resource), count in dict(github.rate_left).items():
        least[resource] = min(count, least.get(resource, count))
    for resource, count in least.items():
        left.add_metric([resource], count)
    yield from (requests, left)
