"""Records a task. `runmeter.metaflow.record` adds this decorator, and the card that shows its page."""

from __future__ import annotations

import base64
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from metaflow.decorators import StepDecorator

from runmeter.recording import Recording

# In the task's metadata, because an artifact would flow on to later steps and make a join's merge_artifacts fail.
SUMMARY_FIELD = "runmeter-summary"
RUNS_SEARCHED = 20
TASKS_OF_A_RUN = 5
MOST_SUMMARIES = 20


@contextmanager
def _never_failing() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        os.environ["RUNMETER_CARD_PROBLEM"] = str(error)
        print(f"runmeter: {str(error).removeprefix('runmeter: ')}", file=sys.stderr)


def _describe_request(decorators: list[Any]) -> str:
    """Metaflow takes the largest of what a step's decorators ask for."""
    asking = [each.attributes for each in decorators if each.name in ("resources", "batch", "kubernetes")]
    parts = []
    for name, unit in (("cpu", ""), ("memory", "M"), ("gpu", "")):
        amount = max((float(each.get(name) or 0) for each in asking), default=0)
        if amount:
            parts.append(f"{name}={amount:.10g}{unit}")
    return ",".join(parts)


def _earlier_summaries(flow_name: str, step_name: str, run_id: str) -> Iterator[bytes]:
    # Metaflow loads this module while it is itself being imported.
    from metaflow import Flow

    for run in islice(Flow(flow_name).runs(), RUNS_SEARCHED):
        if run.id == run_id or step_name not in run:
            continue
        for task in islice(run[step_name], TASKS_OF_A_RUN):
            yield from (base64.b64decode(each.value) for each in task.metadata if each.name == SUMMARY_FIELD)


class TaskRecorder(StepDecorator):
    name = "runmeter_task"
    defaults: ClassVar[dict[str, Any]] = {"interval": None, "binary": None}

    _recording: Recording | None = None

    def step_init(self, flow: Any, graph: Any, step_name: str, decorators: list[Any], *_: Any) -> None:
        self._decorators = decorators

    def task_pre_step(
        self,
        step_name: str,
        task_datastore: Any,
        metadata: Any,
        run_id: str,
        task_id: str,
        flow: Any,
        graph: Any,
        retry_count: int,
        *_: Any,
    ) -> None:
        self._metadata = metadata
        self._place = (run_id, step_name, task_id)
        self._attempt = retry_count
        with _never_failing():
            options = ["--project", flow.name, "--name", step_name, "--label", f"task={'/'.join(self._place)}"]
            if request := _describe_request(self._decorators):
                options += ["--request", request]
            if self.attributes["interval"]:
                options += ["--interval", str(self.attributes["interval"])]
            self._recording = Recording(options, self.attributes["binary"])

    def task_post_step(self, step_name: str, flow: Any, *_: Any) -> None:
        self._finish(flow.name, succeeded=True)

    def task_exception(self, exception: BaseException, step_name: str, flow: Any, *_: Any) -> None:
        self._finish(flow.name, succeeded=False)

    def _finish(self, flow_name: str, succeeded: bool) -> None:
        from metaflow.metadata_provider import MetaDatum

        recording, self._recording = self._recording, None
        if recording is None:
            return
        run_id, step_name, _ = self._place
        with _never_failing():
            recording.stop(succeeded)
            summary = base64.b64encode(recording.summary()).decode()
            datum = MetaDatum(SUMMARY_FIELD, summary, SUMMARY_FIELD, [f"attempt_id:{self._attempt}"])
            self._metadata.register_metadata(*self._place, [datum])
            # Kept until the task's process ends, since the card is rendered after this.
            self._scratch = tempfile.TemporaryDirectory(prefix="runmeter-")
            scratch = Path(self._scratch.name)
            with _never_failing():
                recording.add_history(islice(_earlier_summaries(flow_name, step_name, run_id), MOST_SUMMARIES), scratch)
            recording.write_page(scratch / "page.html")
            os.environ["RUNMETER_CARD"] = str(scratch / "page.html")
            print(f"runmeter: next time use {recording.advice('metaflow')}")
