import os
import re
import shlex
import signal
import subprocess

import pytest
import yaml
from machine import blocks_in, eventually

WORK = "workload burn 400"


def expect_work(report, name, code):
    assert (report["name"], report["state"], report["exit"]["code"]) == (name, "finished", code)
    assert report["cpu"]["seconds"] == pytest.approx(0.45, abs=0.1)


def run_on_gitlab(machine, line, form=": | (eval {})"):
    """Its runner pipes a script into a shell. That sets the variables, and runs the job's lines in a subshell."""
    settings = yaml.safe_load(blocks_in("ci/gitlab.md", "yaml")[0])
    variables = {"GITLAB_CI": "true", "CI_JOB_ID": "6", "CI_JOB_NAME": "test", "CI_PROJECT_DIR": machine.folder}
    lines = [f'export {name}="{value}"' for name, value in (variables | settings["variables"]).items()]
    lines += [*settings["default"]["before_script"], line]
    job = shlex.quote("\n".join(lines))
    machine.write("job", f"set -eo pipefail\n{form.format(job)}\nexit 0\n")
    return machine.run("sh", "-c", "exec bash <job", check=False)


@pytest.mark.parametrize("code", [0, 3])
def test_gitlab(machine, code):
    ran = run_on_gitlab(machine, f"{WORK}; sh -c 'exit {code}'")
    assert ran.returncode == code
    assert "Next time request" in ran.stderr or code
    expect_work(machine.show(RUNMETER_HOME=".runmeter"), "test", code)
    assert (machine.folder / "runmeter.html").exists()


def test_gitlab_with_its_older_way_to_eval(machine):
    assert run_on_gitlab(machine, "sh -c 'exit 3'", ": | eval {}").returncode != 0
    assert machine.show(RUNMETER_HOME=".runmeter")["exit"]["code"] in (1, 3)


def test_a_job_that_gitlab_cancels(machine):
    run_on_gitlab(machine, "sh -c 'sleep 0.1; kill 0'")
    eventually(lambda: not machine.processes())
    assert machine.show(RUNMETER_HOME=".runmeter")["exit"]["cancelled"]


def test_gitlab_without_the_program(machine):
    machine.environment["PATH"] = "/usr/bin:/bin"
    assert run_on_gitlab(machine, "true").returncode == 0


def test_buildkite(machine):
    """One process lasts for the job. It sources each hook in a shell, and keeps the variables that it sets."""
    before, after = blocks_in("ci/buildkite.md", "sh")
    machine.write("pre-command", before + "export -p >variables")
    machine.write("pre-exit", after)
    bootstrap = f"bash -e pre-command; . ./variables; {WORK}; BUILDKITE_COMMAND_EXIT_STATUS=2 bash -e pre-exit; true"
    machine.run("bash", "-c", bootstrap, BUILDKITE="true", BUILDKITE_JOB_ID="j", BUILDKITE_LABEL="test")
    expect_work(machine.show(), "test", 2)


def test_jenkins(machine):
    """Each step is a shell that the agent leaves as an orphan."""
    machine.write("Makefile", f"test:\n\t{WORK}; sleep 0.2\n")
    variables = {"JENKINS_URL": "https://ci.test/", "JOB_NAME": "acme/test", "BUILD_TAG": "jenkins-acme-test-5"}
    for _, line in re.findall(r"""sh (['"])(.*)\1""", blocks_in("ci/jenkins.md", "groovy")[0]):
        line = line.replace("${currentBuild.currentResult}", "SUCCESS")
        machine.run("setsid", "--fork", "sh", "-xec", line, **variables)
    expect_work(machine.show(), "test", 0)
    assert machine.show()["phases"][0]["name"] == "test"


SLURM = {"SLURM_JOB_ID": "8", "SLURM_JOB_NAME": "train", "SLURM_JOB_ACCOUNT": "vision"}


def test_sbatch(machine):
    machine.write("batch", blocks_in("ci/slurm.md", "sh")[0].replace("python3 train.py", WORK))
    assert "Next time request" in machine.run("./batch", **SLURM).stderr
    assert machine.run("runmeter", "advise", "train", "--format", "slurm").stdout.startswith("#SBATCH --cpus-per-task=")
    expect_work(machine.show(), "train", 0)
    assert (machine.folder / "runmeter-8.html").exists()


@pytest.mark.parametrize("to_recorder_too", [True, False])
def test_a_cancelled_batch_job_is_no_success(machine, to_recorder_too):
    machine.write("batch", blocks_in("ci/slurm.md", "sh")[0].replace("python3 train.py", "touch begun; sleep 60"))
    with subprocess.Popen(
        "./batch", cwd=machine.folder, env=machine.environment | SLURM, start_new_session=True
    ) as job:
        eventually((machine.folder / "begun").exists)
        others = [pid for pid in machine.processes() if to_recorder_too and os.getpgid(pid) != job.pid]
        os.killpg(job.pid, signal.SIGTERM)
        for pid in others:
            os.kill(pid, signal.SIGTERM)
    eventually(lambda: not machine.processes())
    assert (machine.show()["state"], machine.show()["exit"]["cancelled"]) == ("finished", True)
