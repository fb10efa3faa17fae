#!/usr/bin/env bash
# For ACTIONS_RUNNER_HOOK_JOB_STARTED. The runner has no time limit for a hook, and fails the job if this one fails.
timeout --kill-after 1 5 "${RUNMETER_BINARY:-runmeter}" start --env "${GITHUB_ENV:-/dev/null}" ||
  echo "runmeter: this job may not be recorded" >&2
# The recorder is found by its home, which the workflow may change.
echo "RUNMETER_HOOK_HOME=${RUNMETER_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/runmeter}" >>"${GITHUB_ENV:-/dev/null}" || true
exit 0
