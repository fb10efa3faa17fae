// Carries the summaries of a job's runs from one throwaway runner to the next.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { download, upload } from "./cache.mjs";
import { runmeter, scratch } from "./runmeter.mjs";

/** Advice rests on up to 50 runs, and a job may record a few commands besides itself. */
const MOST_RUNS = 150;

/** @param {Pick<import("./runmeter.mjs").State, "binary" | "home">} program @param {string} keyPrefix */
export async function restoreHistory(program, keyPrefix) {
  const bytes = await download(keyPrefix);
  if (!bytes) return;
  /** @type {string[]} */
  const summaries = JSON.parse(gunzipSync(bytes, { maxOutputLength: 1 << 28 }).toString());
  mkdirSync(scratch, { recursive: true });
  const paths = summaries.slice(0, MOST_RUNS).map((summary, index) => {
    const path = join(scratch, `${index}.runmeter`);
    writeFileSync(path, Buffer.from(summary, "base64"));
    return path;
  });
  const imported = runmeter(program, ["import", ...paths]);
  if (imported.status !== 0) throw new Error(`The cached history was not restored: ${imported.err}`);
  console.log(`Restored ${paths.length} earlier ${paths.length === 1 ? "run" : "runs"} from the cache.`);
}

/** @param {import("./runmeter.mjs").State} state @param {string | undefined} job */
export async function saveHistory(state, job) {
  /** @type {{ id: string, state: string, ci: { project: string, job: string, pull_request: string | null } | null }[]} */
  const runs = JSON.parse(runmeter(state, ["list", "--json", "--limit", "2000"]).out).jobs;
  const summaries = runs
    .filter(({ ci, state }) => ci && ci.job === job && !ci.pull_request && state !== "running")
    .filter(({ ci }) => ci?.project === process.env.GITHUB_REPOSITORY)
    .slice(0, MOST_RUNS)
    .map(({ id }) => runmeter(state, ["export", id, "--summary"]).bytes.toString("base64"))
    .filter(Boolean);
  if (summaries.length > 0) await upload(state.cacheKey + state.id, gzipSync(JSON.stringify(summaries)));
}
