"""Drives the runmeter program, which does all the measuring and judging."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path


class RecordingError(Exception):
    """The program could not be run, or refused."""


class Recording:
    """Of this process and its descendants, from now until `stop`."""

    def __init__(self, options: Sequence[str], binary: str | None = None) -> None:
        self._binary = binary or os.environ.get("RUNMETER_BINARY") or "runmeter"
        # The recorder is found by its home, which the recorded code may change.
        self._environment = dict(os.environ)
        started = self._call("start", "--quiet", "--env", "-", "--pid", str(os.getpid()), *options)
        self._settings = dict(line.split("=", 1) for line in started.stdout.decode().splitlines())
        if "RUNMETER_RUN_ID" not in self._settings:
            raise RecordingError(started.stderr.decode().strip() or "the runner's label says metrics=false")
        self.id = self._settings["RUNMETER_RUN_ID"]
        os.environ.update(self._settings)

    def _call(self, *words: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                [self._binary, *words], env=self._environment, capture_output=True, timeout=20, check=True
            )
        except subprocess.CalledProcessError as error:
            raise RecordingError(error.stderr.decode().strip()) from error
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RecordingError(f"cannot run {self._binary}: {error}") from error

    def stop(self, succeeded: bool) -> None:
        for name in self._settings:
            os.environ.pop(name, None)
            if name in self._environment:
                os.environ[name] = self._environment[name]
        self._call("stop", "--quiet", "--status", "success" if succeeded else "failure")

    def add_history(self, summaries: Iterable[bytes], scratch: Path) -> None:
        paths = []
        for index, summary in enumerate(summaries):
            paths.append(scratch / f"{index}.runmeter")
            paths[-1].write_bytes(summary)
        if paths:
            self._call("import", *map(str, paths))

    def summary(self) -> bytes:
        """The recording without its samples, as `add_history` takes it."""
        return self._call("export", self.id, "--summary").stdout

    def write_page(self, path: Path) -> None:
        self._call("report", self.id, "-o", str(path))

    def advice(self, form: str) -> str:
        return self._call("advise", self.id, "--format", form).stdout.decode().strip()
