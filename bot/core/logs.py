"""Configures logging as one JSON line for each event, with no token, key or customer's text in it."""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

MAX_FRAME_COUNT = 8

logger: structlog.stdlib.BoundLogger = structlog.get_logger("deskhand")


def configure_logging(level: int = logging.INFO) -> None:
    """Log to stderr: the bot's own events from `level` up, and libraries' events from WARNING up."""
    handler = logging.StreamHandler(sys.stderr)
    processors = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _redact_entry,
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        structlog.processors.JSONRenderer(ensure_ascii=False),
    ]
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=processors))  # type: ignore[arg-type]
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("deskhand").setLevel(level)
    structlog.configure(
        processors=[_capture_exception, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def _capture_exception(wrapped_logger: WrappedLogger, method: str, entry: EventDict) -> EventDict:
    return {**entry, "exc_info": sys.exc_info()} if entry.get("exc_info") is True else entry


def _redact_entry(wrapped_logger: WrappedLogger, method: str, entry: EventDict) -> EventDict:
    """Drop exception messages and libraries' log arguments, which may quote anything. Keep types and frames."""
    if not entry["_from_structlog"]:
        record = entry["_record"]
        entry.update(event=str(record.msg).partition("\n")[0][:200], library=record.name)
    exception_type, _, trace = entry.pop("exc_info", None) or (None, None, None)
    if exception_type:
        frames = traceback.extract_tb(trace)[-MAX_FRAME_COUNT:]
        locations = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
        entry.update(error=exception_type.__name__, at=locations)
    return entry
