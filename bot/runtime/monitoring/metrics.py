"""Prometheus metrics. They are read from the database on each scrape, so they add no work to a turn."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from bot.core.dependencies import Dependencies
from bot.llm.models import ModelSet
from storage.repositories.metrics import MetricsSnapshot, read_metrics

RECENT_TURNS_WINDOW = 300  # seconds
TURN_OUTCOMES = ("reply", "ask_client", "review", "escalate")
LATENCY_QUANTILES = (0.5, 0.95, 1.0)


async def render_metrics(dependencies: Dependencies) -> bytes:
    """Return all metrics in the Prometheus text format."""
    now = time.time()
    snapshot = await dependencies.database.run_read(
        lambda transaction: read_metrics(transaction, now - RECENT_TURNS_WINDOW)
    )
    return generate_latest(_SnapshotCollector(snapshot, dependencies.models, now))


@dataclass(frozen=True)
class _SnapshotCollector:
    snapshot: MetricsSnapshot
    models: ModelSet
    now: float

    def collect(self) -> Iterator[Metric]:
        yield from self._collect_queue_metrics()
        yield from self._collect_turn_metrics()
        yield from self._collect_model_metrics()

    def _collect_queue_metrics(self) -> Iterator[Metric]:
        queues = self.snapshot.queues.items()
        depths = {name: row_count for name, (row_count, _) in queues}
        yield _build_gauge("deskhand_queue_depth", "Pending items in each queue.", "queue", depths)
        ages = {name: max(self.now - (oldest_created_at or self.now), 0) for name, (_, oldest_created_at) in queues}
        yield _build_gauge("deskhand_queue_age_seconds", "Age of the oldest pending item.", "queue", ages)
        yield GaugeMetricFamily(
            "deskhand_parked_events", "Events dead-lettered after repeated failures.", self.snapshot.dead_letter_count
        )

    def _collect_turn_metrics(self) -> Iterator[Metric]:
        turns = self.snapshot.recent_turns
        stage_counts = Counter(stage for stage, _, _ in turns)
        outcome_counts = {outcome: stage_counts[outcome] for outcome in TURN_OUTCOMES}
        yield _build_gauge("deskhand_recent_turns", "Turns of the last five minutes.", "outcome", outcome_counts)
        offline_count = sum(is_offline for _, is_offline, _ in turns)
        yield GaugeMetricFamily(
            "deskhand_recent_turns_without_model", "Recent turns that were triaged without a model.", offline_count
        )
        latencies = sorted(latency for _, _, latency in turns)
        quantile_latencies = {
            f"{quantile:g}": latencies[math.ceil(quantile * len(latencies)) - 1]
            for quantile in LATENCY_QUANTILES
            if latencies
        }
        yield _build_gauge(
            "deskhand_recent_turn_seconds",
            "Latency from the customer's message to the turn's outcome.",
            "quantile",
            quantile_latencies,
        )

    def _collect_model_metrics(self) -> Iterator[Metric]:
        spend = self.snapshot.model_spend
        call_counts = {model_name: call_count for model_name, call_count, _ in spend}
        yield _build_model_counter("deskhand_model_calls", "Billed model calls.", call_counts)
        costs = {model_name: cost_usd for model_name, _, cost_usd in spend}
        yield _build_model_counter("deskhand_model_cost_dollars", "Cost of the billed model calls.", costs)
        failure_counts = Counter[str]()
        for model in filter(None, (self.models.triage_model, self.models.draft_model)):
            failure_counts[model.model_name] += model.failure_count
        yield _build_model_counter("deskhand_model_errors", "Failed model calls of this instance.", failure_counts)


def _build_gauge(name: str, help_text: str, label_name: str, values: Mapping[str, float]) -> Metric:
    return _add_samples(GaugeMetricFamily(name, help_text, labels=[label_name]), values)


def _build_model_counter(name: str, help_text: str, values: Mapping[str, float]) -> Metric:
    return _add_samples(CounterMetricFamily(name, help_text, labels=["model"]), values)


def _add_samples(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]) -> Metric:
    """Add a sample to `family` for each label value in `values`, and return `family`."""
    for label_value, value in values.items():
        family.add_metric([label_value], value)
    return family
