"""One JSON object a line. It holds only fields that we chose, and never a graph, data or a token."""

from __future__ import annotations

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

log = logging.getLogger("berkson.service")
request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def event(name: str, level: int = logging.INFO, **fields: object) -> None:
    log.log(level, name, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            # The template alone: other libraries' arguments, and an exception's text, may quote a request.
            "event": str(record.msg).strip(),
        }
        if current := request_id.get():
            line["request_id"] = current
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__qualname__
            line["stack"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames[-30:]]
        return json.dumps(line | getattr(record, "fields", {}))


def configure(level: str) -> None:
    """Send every log of this process to standard error. Does nothing if logging is already set up."""
    if not logging.root.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(JsonFormatter())
        logging.basicConfig(level=logging.WARNING, handlers=[handler])
        logging.captureWarnings(True)
        log.setLevel(level.upper())
