"""Logs and metrics. Neither holds anything that a caller typed: no text, address or token."""

import json
import logging
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_log = logging.getLogger(__name__)

_FRAMES = 20
_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


@dataclass
class Visit:
    """What became of one request. Each field but the agent is one of a few fixed words."""

    route: str
    status: int = 500
    agent: str = ""
    call: str = ""
    # `ok`, or the code of the refusal or error.
    outcome: str = ""


class Telemetry:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.under_way = Gauge("trueup_requests_under_way", "Not yet answered.", registry=registry)
        self._requests = Counter(
            "trueup_requests", "HTTP requests.", ("route", "status"), registry=registry
        )
        self._calls = Counter(
            "trueup_calls", "Calls of memory.", ("call", "outcome"), registry=registry
        )
        self._seconds = Histogram(
            "trueup_call_seconds", "Time to answer.", ("call",), buckets=_SECONDS, registry=registry
        )

    def record(self, visit: Visit, seconds: float) -> None:
        self._requests.labels(visit.route, visit.status).inc()
        if visit.call:
            self._calls.labels(visit.call, visit.outcome).inc()
            self._seconds.labels(visit.call).observe(seconds)
        fields = {name: value for name, value in vars(visit).items() if value}
        level = logging.ERROR if visit.status >= 500 else logging.INFO
        _log.log(level, "request", extra={"fields": fields | {"ms": round(seconds * 1_000, 1)}})


def log_to_stderr() -> None:
    """On a terminal, only what goes wrong, so that the console's link stays in sight."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Lines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("trueup").setLevel(logging.WARNING if sys.stderr.isatty() else logging.INFO)


class _Lines(logging.Formatter):
    """A library's message or an exception's can quote a request, so only its place is given."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("trueup.")
        fields: Mapping[str, object] = getattr(record, "fields", {}) if ours else {}
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "event": record.msg if ours else f"{record.name}:{record.lineno}",
            **fields,
        }
        if record.exc_info and record.exc_info[1]:
            frames = traceback.extract_tb(record.exc_info[2], -_FRAMES)
            line["error"] = type(record.exc_info[1]).__name__
            line["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(line)
