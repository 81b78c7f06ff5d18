"""Execution records of a turn, which are stored in the ledger."""

from dataclasses import dataclass, field

EMBEDDING_PURPOSE = "embedding"


@dataclass(eq=False)
class ModelCall:
    """The billable usage of one model request."""

    model: str
    purpose: str  # `ModelResponse.schema_name` for a chat completion
    input_tokens: int  # including `cached_tokens` and `cache_write_tokens`
    cached_tokens: int = 0
    output_tokens: int = 0
    audio_seconds: int = 0
    cache_write_tokens: int = 0


@dataclass
class Trace:
    """Instrumentation of one graph run. Routing never depends on it."""

    node_timings: list[tuple[str, float]] = field(default_factory=list)  # (node name, milliseconds) in entry order
    is_offline: bool = False  # triage ran without a model
    checkpoint_id: str | None = None  # of the last node entered, which is where an interrupt is stored
