#!/usr/bin/env bash
# For ACTIONS_RUNNER_HOOK_JOB_COMPLETED. The summary holds names from the job, which must not pass for the runner's
# commands.
export RUNMETER_HOME=${RUNMETER_HOOK_HOME:-${RUNMETER_HOME:-}}
token=$RANDOM$RANDOM$RANDOM$RANDOM
echo "::stop-commands::$token"
COLUMNS=120 timeout --kill-after 1 10 "${RUNMETER_BINARY:-runmeter}" stop --summary "${GITHUB_STEP_SUMMARY:-/dev/null}" 2>&1 ||
  echo "runmeter: the recording may be incomplete"
echo "::$token::"
exit 0
