"""Phases and a job's own metrics, for the runmeter recording that this process runs inside.

Outside one they do nothing. Nothing here raises because the recording has ended or cannot be reached.
"""

from __future__ import annotations

import inspect
import os
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, SupportsFloat, SupportsIndex, TypeVar, cast

__all__ = ["count", "metric", "phase"]

# Metaflow ships a module that says this with the code of a remote task.
METAFLOW_PACKAGE_POLICY = "include"

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NO_FAILURE = (type(None), GeneratorExit)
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


def _as_name(name: object) -> str:
    return " ".join(str(name).split())[:200]


class phase:
    """Names a stretch of the job, as a `with` block or as a function's decorator."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        self._id = os.urandom(8).hex()
        self._outer = _open_phase.get()
        parent = self._outer or os.environ.get("RUNMETER_PHASE") or "-"
        _tell(f"time={time.time():.6f} id={self._id} parent={parent} begin {_as_name(self._name)}")
        _open_phase.set(self._id)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        failed = bool(error.code) if isinstance(error, SystemExit) else not isinstance(error, _NO_FAILURE)
        _open_phase.set(self._outer)
        _tell(f"time={time.time():.6f} id={self._id} exit={int(failed)} end")

    def __call__(self, function: _Function) -> _Function:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with phase(self._name):
                return function(*arguments, **keywords)

        async def call_coroutine(*arguments: Any, **keywords: Any) -> Any:
            with phase(self._name):
                return await function(*arguments, **keywords)

        def call_generator(*arguments: Any, **keywords: Any) -> Any:
            with phase(self._name):
                return (yield from function(*arguments, **keywords))

        wrapper = call_generator if inspect.isgeneratorfunction(function) else call
        return cast(_Function, wraps(function)(call_coroutine if inspect.iscoroutinefunction(function) else wrapper))


def metric(name: str, value: SupportsFloat | None) -> None:
    """Sets a level, such as a loss. None leaves it as it is."""
    if value is not None:
        _tell(f"metric {_as_name(name)} {float(value)!r}")


def count(name: str, amount: SupportsIndex = 1) -> None:
    """Adds to a counter, such as the tokens seen."""
    _tell(f"count {_as_name(name)} {int(amount)}")
