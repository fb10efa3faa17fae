"""The decorator that records a Metaflow step."""

from __future__ import annotations

from typing import Any

from metaflow import StepMutator


class record(StepMutator):
    """Records the step, attaches the job page as its card, and logs what to request next.

    `interval` is the seconds between samples. `binary` is the runmeter program, by default RUNMETER_BINARY or the one
    on PATH.
    """

    def init(self, interval: float | None = None, binary: str | None = None) -> None:
        self._options = {"interval": interval, "binary": binary}

    def mutate(self, mutable_step: Any) -> None:
        # Metaflow has not done this for a decorator that came by --with.
        self.external_init()
        options = {name: value for name, value in self._options.items() if value is not None}
        mutable_step.add_decorator("runmeter_task", deco_kwargs=options)
        mutable_step.add_decorator("card", deco_kwargs={"type": "runmeter", "id": "runmeter"})
