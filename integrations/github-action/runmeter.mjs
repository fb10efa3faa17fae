import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { publish } from "./runner.mjs";

/**
 * What the step that starts the recording leaves for the one that ends it.
 * @typedef {object} State
 * @property {string} binary
 * @property {string | undefined} home RUNMETER_HOME, which a later step may change
 * @property {string} id
 * @property {string[]} checks one for each use of the action
 * @property {string} cacheKey empty if nothing is to be saved
 */

export const scratch = join(process.env.RUNNER_TEMP ?? "/tmp", "runmeter-action");
const folder = join(process.env.RUNNER_TEMP ?? "/tmp", "runmeter");
export const files = { folder, report: join(folder, "report.html"), recording: join(folder, "recording.runmeter") };

/** @returns {State | null} */
export const readState = () => JSON.parse(process.env.RUNMETER_ACTION || "null");
/** @param {State | null} state */
export const leaveState = (state) => publish("GITHUB_ENV", { RUNMETER_ACTION: JSON.stringify(state) });

/** @param {Pick<State, "binary" | "home">} state @param {string[]} words */
export function runmeter({ binary, home }, words) {
  const env = { ...process.env, RUNMETER_HOME: home, COLUMNS: "120" };
  const ran = spawnSync(binary, words, { env, timeout: 20_000, killSignal: "SIGKILL", maxBuffer: 1 << 28 });
  if (ran.error) throw new Error(`Could not run ${binary} ${words[0]}: ${ran.error.message}`);
  return { status: ran.status, bytes: ran.stdout, out: ran.stdout.toString(), err: ran.stderr.toString() };
}
