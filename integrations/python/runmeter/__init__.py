"""Phases and a job's own metrics, for the runmeter recording that this process runs inside.

Outside one they do nothing. Nothing here raises because the recording has ended or cannot be reached.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import SupportsFloat, SupportsIndex

__all__ = ["count", "metric", "phase"]

# Metaflow ships a module that says this with the code of a remote task.
METAFLOW_PACKAGE_POLICY = "include"

_open_phase: ContextVar[str | None] = ContextVar("runmeter_phase", default=None)


def _tell(line: str) -> None:
    path = os.environ.get("RUNMETER_EVENTS")
    if not path:
        return
    with suppress(OSError):
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
        try:
            os.write(descriptor, f"{line}\n".encode(errors="replace"))
        finally:
            os.close(descriptor)


def _as_name(name: str) -> str:
    return " ".join(name.split())[:200]


@contextmanager
def phase(name: str) -> Iterator[None]:
    """Names a stretch of the job, as a `with` block or as a function's decorator."""
    phase_id = os.urandom(8).hex()
    outer = _open_phase.get()
    parent = outer or os.environ.get("RUNMETER_PHASE") or "-"
    _tell(f"time={time.time():.6f} id={phase_id} parent={parent} begin {_as_name(name)}")
    _open_phase.set(phase_id)
    failed = False
    try:
        yield
    except Exception:
        failed = True
        raise
    finally:
        _open_phase.set(outer)
        _tell(f"time={time.time():.6f} id={phase_id} exit={int(failed)} end")


def metric(name: str, value: SupportsFloat) -> None:
    """Sets a level, such as a loss."""
    _tell(f"metric {_as_name(name)} {float(value)!r}")


def count(name: str, amount: SupportsIndex = 1) -> None:
    """Adds to a counter, such as the tokens seen."""
    _tell(f"count {_as_name(name)} {int(amount)}")
