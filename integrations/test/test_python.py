import importlib.util
import os
import re
import shutil
import subprocess
import sys

import pytest
from machine import ROOT, blocks_in, paths_of

needs_metaflow = pytest.mark.skipif(not importlib.util.find_spec("metaflow"), reason="Metaflow is not installed")

SCRIPT = """
import threading, time
import runmeter

@runmeter.phase("work")
def work():
    with runmeter.phase("inner\\nend"):
        time.sleep(0.1)
    runmeter.count("tokens", 50)

threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads: thread.start()
for thread in threads: thread.join()
runmeter.metric("loss", 0.25)
try:
    with runmeter.phase("fails"):
        raise KeyError
except KeyError:
    print("raised")
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """As pip installs it, so that a file which the package leaves out is missed."""
    folder = tmp_path_factory.mktemp("package")
    source = shutil.copytree(ROOT / "integrations/python", folder / "source")
    options = ["--quiet", "--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    return folder / "site"


@pytest.fixture
def python(machine, installed):
    machine.environment |= {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(installed), os.environ.get("PYTHONPATH")])),
        "USER": "tests",
        "METAFLOW_DEFAULT_METADATA": "local",
        "METAFLOW_DEFAULT_DATASTORE": "local",
    }
    return machine


def test_phases_and_metrics(python):
    python.write("job.py", SCRIPT)
    report = python.record(f"{sys.executable} job.py")
    phases = report["phases"]
    assert set(paths_of(report)) == {"work", "work / inner end", "fails"}
    assert len({phase["parent"] for phase in phases if phase["name"] == "inner end"}) == 2
    assert phases[-1]["exit_code"] == 1
    assert (report["own_series"]["tokens"]["total"], report["own_series"]["loss"]["latest"]) == (100, 0.25)


DECORATED = """
import asyncio, sys, time
import runmeter

@runmeter.phase("awaits")
async def awaits(): await asyncio.sleep(0.2)
@runmeter.phase("yields")
def yields(): yield time.sleep(0.2)
asyncio.run(awaits())
list(yields())
runmeter.metric("loss", None)
with runmeter.phase(3): sys.exit(3)
"""


def test_a_phase_lasts_as_long_as_its_work(python):
    python.write("job.py", DECORATED)
    phases = paths_of(python.record(f"{sys.executable} job.py || true"))
    assert min(phases[name]["duration_s"] for name in ("awaits", "yields")) >= 0.19
    assert [phase["exit_code"] for phase in phases.values()] == [0, 0, 1]


@pytest.mark.parametrize("variables", [{}, {"RUNMETER_EVENTS": "/no/such"}])
def test_outside_a_recording_they_do_nothing(python, variables):
    ran = python.run(sys.executable, "-c", SCRIPT, **variables)
    assert (ran.stdout, ran.stderr) == ("raised\n", "")


def run_flow(machine, *words, text=None, **options):
    machine.write("flow.py", text or blocks_in("python.md", "python")[0])
    return machine.run(sys.executable, "flow.py", "--no-pylint", *words, **options).stdout


@needs_metaflow
def test_a_step_gets_a_card_advice_and_history_on_any_machine(python):
    run_flow(python, "run")
    shutil.rmtree(python.folder / ".local")
    advice = re.search(r"next time use (@resources\(.*\))", run_flow(python, "run")).group(1)
    report = python.show()
    assert (report["project"], report["name"], report["exit"]["code"]) == ("Training", "start", 0)
    assert report["request"]["memory_bytes"] == 8000 << 20
    assert (report["advice"]["runs"], report["advice"]["snippets"]["metaflow"]) == (2, advice)
    assert paths_of(report)["load"]["cpu_seconds"] > 0.05
    assert report["id"] in run_flow(python, "card", "get", "start")


@needs_metaflow
def test_every_step_can_be_recorded_from_the_command_line(python):
    run_flow(python, "--with", "runmeter.metaflow.record:interval=5", "run")
    assert sorted(run["name"] for run in python.runs()) == ["end", "start"]
    assert python.show("end")["interval_s"] == 5


@needs_metaflow
def test_a_failed_step_is_recorded_as_failed(python):
    text = blocks_in("python.md", "python")[0].replace('runmeter.metric("loss", 0.25)', "1 / 0")
    run_flow(python, "run", text=text, check=False)
    assert python.show()["exit"]["code"] == 1


@needs_metaflow
def test_without_the_program_the_flow_runs(python):
    run_flow(python, "run", RUNMETER_BINARY="/no/such")
    assert "not recorded: cannot run /no/such" in run_flow(python, "card", "get", "start")
