"""Stands in for GitHub's Runner.Worker: runs the job that its argument describes, and prints what came of each step."""

import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import yaml

ACTION = Path(__file__).resolve().parents[1] / "github-action"
MANIFEST = yaml.safe_load((ACTION / "action.yml").read_text())
SETTING = re.compile(r"^([\w-]+)(?:=([^\n]*)|<<(\S+)\n(.*?)\n\3)$", re.M | re.S)


def read_settings(path):
    return {name: plain or block for name, plain, _, block in SETTING.findall(path.read_text())}


class Worker:
    def __init__(self, job, folder, log):
        self.job, self.folder, self.log = job, folder, log
        self.environment = {**os.environ, "RUNNER_TEMP": str(folder), "RUNNER_TRACKING_ID": f"github_{uuid.uuid4()}"}
        self.failed = False
        self.results = {}

    def trace(self, text):
        print(f"[2027-01-04 10:00:00Z INFO StepsRunner] {text}", file=self.log, flush=True)

    def step(self, name, command, variables=None):
        files = {kind: self.folder / str(uuid.uuid4()) for kind in ("ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY")}
        for path in files.values():
            path.touch()
        self.trace(f"Processing step: DisplayName='{name}'")
        self.trace("Starting the step.")
        environment = self.environment | {f"GITHUB_{kind}": str(path) for kind, path in files.items()}
        ran = subprocess.run(
            command, env=environment | (variables or {}), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.failed = self.failed or ran.returncode != 0
        self.trace(f"Step result: {'Failed' if ran.returncode else ''}")
        self.trace(f"Current state: job state = '{'Failed' if self.failed else ''}'")
        self.environment |= read_settings(files["ENV"])
        self.environment["PATH"] = ":".join([*files["PATH"].read_text().splitlines(), self.environment["PATH"]])
        self.results[name] = {
            "status": ran.returncode,
            "log": ran.stdout,
            "outputs": read_settings(files["OUTPUT"]),
            "summary": files["STEP_SUMMARY"].read_text(),
        }

    def action(self, name, stage, inputs):
        assert set(inputs) <= set(MANIFEST["inputs"])
        expressions = {
            "${{ toJSON(matrix) }}": json.dumps(self.job.get("matrix"), indent=2),
            "${{ job.check_run_id }}": "77",
            "${{ job.status }}": "failure" if self.failed else "success",
            "${{ github.event.repository.default_branch }}": "main",
        }
        values = {key: inputs.get(key, about.get("default", "")) for key, about in MANIFEST["inputs"].items()}
        variables = {f"INPUT_{key.upper()}": expressions.get(value, value) for key, value in values.items()}
        # Only actions are given the cache's address.
        self.step(name, [self.job["node"], ACTION / MANIFEST["runs"][stage]], variables | self.job.get("cache", {}))

    def hook(self, name, variable):
        if variable in os.environ:
            self.step(name, ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", os.environ[variable]])

    def run(self):
        print(json.dumps({"jobDisplayName": self.job["name"], "jobName": "__default"}, indent=2), file=self.log)
        self.hook("Set up runner", "ACTIONS_RUNNER_HOOK_JOB_STARTED")
        for name, step in self.job["steps"].items():
            if isinstance(step, str):
                self.step(name, ["bash", "-ec", step])
            else:
                self.action(name, "main", step)
        for name, step in reversed(self.job["steps"].items()):
            if not isinstance(step, str):
                self.action(f"Post {name}", "post", step)
        self.hook("Complete runner", "ACTIONS_RUNNER_HOOK_JOB_COMPLETED")


Path("/proc/self/comm").write_text("Runner.Worker")
temporary = Path(tempfile.mkdtemp(dir=Path.cwd()))
with (temporary / "Worker_20270104-100000-utc.log").open("w") as diagnostics:
    worker = Worker(json.loads(sys.argv[1]), temporary, diagnostics)
    worker.run()
print(json.dumps(worker.results))
