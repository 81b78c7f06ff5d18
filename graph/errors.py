"""Exceptions shared by every layer."""

from typing import Literal

ModelErrorKind = Literal["unreachable", "quota", "key", "unknown_model"]


class SetupError(Exception):
    """A setting, a file or a service is misconfigured. The message is one line that names the cause and the fix."""


class UnavailableError(Exception):
    """A data source or a model is temporarily unavailable. It never means "not found" and contains no secret."""


class UnreadableOrderError(UnavailableError):
    """The order source's record of one order is inconsistent or lost. Other orders can be read."""

    def __init__(self, message: str, number: str) -> None:
        super().__init__(message)
        self.number = number


class ModelUnavailableError(UnavailableError):
    """A model call returned no valid response.

    `error_kind` is the reason why later calls would fail too, or None if the failure is specific to this request.
    """

    def __init__(self, message: str, error_kind: ModelErrorKind | None = None) -> None:
        super().__init__(message)
        self.error_kind = error_kind
