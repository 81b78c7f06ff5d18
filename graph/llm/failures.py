"""Classifies the errors of a model server, and detects a failure that lasts."""

import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from graph.errors import ModelErrorKind
from graph.llm.server import ServerConnectionError, StatusError

OUTAGE_ALERT_DELAY = 120.0  # a shorter outage needs no admin
MAX_CONSECUTIVE_FAILURES = 4  # of one kind of request; fewer may all be caused by their inputs
MAX_DETAIL_LENGTH = 200

_BILLING_ERROR_PATTERN = re.compile(r"insufficient_quota|billing_not_active|credit_balance|spend_limit")
_RESPONSE_FORMAT_PATTERN = re.compile(r"(?i)response.format|json.schema|structured.output")
_ERROR_KINDS_BY_STATUS: dict[int, ModelErrorKind] = {401: "key", 402: "quota", 404: "unknown_model"}
_REQUEST_ERROR_STATUSES = (400, 403, 413, 422)  # OpenRouter answers 403 when moderation flags one input


class LastingFailure(NamedTuple):
    kind: ModelErrorKind | Literal["requests"]  # "requests": the server is up, and one request after another fails
    detail: str


@dataclass
class FailureTracker:
    """The recent failures of one model."""

    detail: str = ""  # the description of the latest failure
    outage_started_at: float = 0.0  # monotonic time at which the circuit breaker last opened
    # By schema name, because a model that triages may still fail every verification.
    consecutive_counts: Counter[str] = field(default_factory=Counter)

    def find_lasting_failure(self, error_kind: ModelErrorKind | None) -> LastingFailure | None:
        """Return the failure that needs an admin, if any. `error_kind` is the state of the circuit breaker."""
        if error_kind == "unreachable" and time.monotonic() - self.outage_started_at < OUTAGE_ALERT_DELAY:
            return None
        if error_kind:
            return LastingFailure(error_kind, self.detail)
        if any(count > MAX_CONSECUTIVE_FAILURES for count in self.consecutive_counts.values()):
            return LastingFailure("requests", self.detail)
        return None


def get_status_code(error: BaseException) -> int | None:
    return error.status if isinstance(error, StatusError) else None


def classify_error(error: BaseException) -> ModelErrorKind | None:
    """Return the reason why later requests would fail too, or None if `error` may be specific to one request."""
    if isinstance(error, TimeoutError | ServerConnectionError):
        return "unreachable"
    if not isinstance(error, StatusError):
        return None
    if _BILLING_ERROR_PATTERN.search(error.codes):
        return "quota"
    if error.status in _REQUEST_ERROR_STATUSES:
        return None
    return _ERROR_KINDS_BY_STATUS.get(error.status, "unreachable")


def is_format_refusal(error: StatusError) -> bool:
    """Return True if `error` names the response format. The status varies: llama-cpp-python answers 500."""
    return bool(_RESPONSE_FORMAT_PATTERN.search(error.message))


def describe_error(error: BaseException) -> str:
    """Return the status and the server's own message. It may quote a prompt, so never log it."""
    if isinstance(error, StatusError):
        return f"HTTP {error.status} {' '.join(error.message.split())[:MAX_DETAIL_LENGTH]}".strip()
    return str(error) if isinstance(error, ServerConnectionError) else type(error).__name__
