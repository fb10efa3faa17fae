// The workflow's cache, through version 2 of its service. GitHub's client would have to be committed as a bundle.

import { createHash } from "node:crypto";

const SERVICE = "/twirp/github.actions.results.api.v1.CacheService";
/** Entries are only found by who asks for the same version. */
const version = createHash("sha256").update("runmeter history 1").digest("hex");
/** For all the requests of one restoring or saving. */
const PATIENCE_MS = 5000;

const isOffered = () => Boolean(process.env.ACTIONS_RESULTS_URL && process.env.ACTIONS_RUNTIME_TOKEN);

/** Its errors leave out the address, which may be signed. @param {string | URL} url @param {RequestInit} request */
async function send(url, request) {
  const response = await fetch(url, request).catch((/** @type {Error} */ error) => {
    throw new Error(`The workflow's cache did not answer (${error.name}); going on without its history.`);
  });
  if (!response.ok) throw new Error(`The workflow's cache answered ${response.status}; going on without its history.`);
  return response;
}

/** @param {string} method @param {object} body @param {AbortSignal} signal */
async function call(method, body, signal) {
  const response = await send(new URL(`${SERVICE}/${method}`, process.env.ACTIONS_RESULTS_URL), {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.ACTIONS_RUNTIME_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ ...body, version }),
    signal,
  });
  return /** @type {{ ok?: boolean, message?: string, signed_download_url: string, signed_upload_url: string }} */ (
    await response.json()
  );
}

/** The newest entry whose key starts so. @param {string} keyPrefix */
export async function download(keyPrefix) {
  if (!isOffered()) return undefined;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const entry = await call("GetCacheEntryDownloadURL", { key: keyPrefix, restore_keys: [keyPrefix] }, signal);
  return entry.ok ? Buffer.from(await (await send(entry.signed_download_url, { signal })).arrayBuffer()) : undefined;
}

/** @param {string} key @param {Buffer} bytes */
export async function upload(key, bytes) {
  if (!isOffered()) return;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const entry = await call("CreateCacheEntry", { key }, signal);
  if (!entry.ok) throw new Error(`The workflow's cache refused the history: ${entry.message ?? "no reason given"}`);
  const headers = { "x-ms-blob-type": "BlockBlob" };
  await send(entry.signed_upload_url, { method: "PUT", headers, body: new Uint8Array(bytes), signal });
  const done = await call("FinalizeCacheEntryUpload", { key, size_bytes: String(bytes.length) }, signal);
  if (!done.ok) throw new Error(`The workflow's cache refused the history: ${done.message ?? "no reason given"}`);
}
