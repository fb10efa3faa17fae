import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { saveHistory } from "./history.mjs";
import { files, leaveState, readState, runmeter } from "./runmeter.mjs";
import { annotate, appendTo, input, log, publish } from "./runner.mjs";

/**
 * The part of the JSON report that is read here.
 * @typedef {object} Report
 * @property {string} project
 * @property {number} duration_s
 * @property {{ seconds: number | null }} cpu
 * @property {{ peak_bytes: number | null }} memory
 * @property {{ usd: number | null } | null} cost
 * @property {{ rule: string, severity: string }[]} findings
 * @property {{ snippets: Record<string, string> } | null} advice
 * @property {{ job: string, branch: string | null, pull_request: string | null } | null} ci
 */

/** The one thing here that may fail the job. @param {import("./runmeter.mjs").State} state */
function check(state) {
  for (const options of new Set([...state.checks, input("check")])) {
    if (/^(false)?$/i.test(options)) continue;
    const words = /^true$/i.test(options) ? [] : options.replace(/["']/g, "").split(/\s+/);
    const checked = runmeter(state, ["check", state.id, ...words]);
    const told = checked.out + checked.err;
    appendTo("GITHUB_STEP_SUMMARY", `\n#### Check\n\n${told.replace(/^/gm, "    ")}\n`);
    if (checked.status === 0) {
      log(told);
    } else {
      annotate("error", told);
      process.exitCode = 1;
    }
    publish("GITHUB_OUTPUT", { passed: !process.exitCode });
  }
}

/** A cache is seen from its own branch and from all that start at the default one. @param {Report} report */
function belongsInCache({ ci }) {
  // A scheduled run is always on the default branch, and its event does not name that.
  const branch = input("default-branch") || (process.env.GITHUB_EVENT_NAME === "schedule" && ci?.branch);
  return ci !== null && ci.branch === branch && !ci.pull_request;
}

export async function finish() {
  const state = readState();
  if (!state) return;
  leaveState(null);
  // If the job has stopped the recording itself, or killed the recorder, there is still a run to read.
  log(runmeter(state, ["stop", "--status", input("job-status")]).err);
  const shown = runmeter(state, ["show", state.id, "--json"]);
  if (shown.status !== 0) throw new Error(shown.err);
  /** @type {Report} */
  const report = JSON.parse(shown.out);

  appendTo("GITHUB_STEP_SUMMARY", runmeter(state, ["show", state.id, "--markdown"]).out);
  mkdirSync(files.folder, { recursive: true });
  writeFileSync(join(files.folder, "report.json"), shown.out);
  log(runmeter(state, ["report", state.id, "-o", files.report]).err);
  writeFileSync(files.recording, runmeter(state, ["export", state.id, "--recording"]).bytes);
  publish("GITHUB_OUTPUT", {
    "run-id": state.id,
    ...files,
    "duration-s": report.duration_s,
    "cpu-seconds": report.cpu.seconds,
    "peak-memory-bytes": report.memory.peak_bytes,
    "cost-usd": report.cost?.usd,
    findings: report.findings.flatMap(({ rule, severity }) => (severity === "info" ? [] : [rule])).join(","),
    "runs-on": report.advice?.snippets["runs-on"],
  });
  check(state);
  if (state.cacheKey && belongsInCache(report)) await saveHistory(state, report.ci?.job);
}
