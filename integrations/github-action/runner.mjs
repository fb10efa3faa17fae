// What an action and its runner say to each other.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

/** @param {string} name */
export const input = (name) => (process.env[`INPUT_${name.toUpperCase()}`] ?? "").trim();

/** @param {string} variable that names the file @param {string} text */
export function appendTo(variable, text) {
  const path = process.env[variable];
  if (path) appendFileSync(path, text);
}

/** @param {"GITHUB_OUTPUT" | "GITHUB_ENV"} variable @param {Record<string, unknown>} values */
export function publish(variable, values) {
  const end = randomUUID();
  for (const [name, value] of Object.entries(values)) appendTo(variable, `${name}<<${end}\n${value ?? ""}\n${end}\n`);
}

/** @param {"warning" | "error"} level @param {string} message */
export function annotate(level, message) {
  console.log(`::${level} title=runmeter::${message.trim().replace(/[%\r\n]/g, encodeURIComponent)}`);
}

/** The runner would take a line of it that starts with two colons for a command. @param {string} text */
export function log(text) {
  const token = randomUUID();
  if (text.trim()) console.log(`::stop-commands::${token}\n${text.trimEnd()}\n::${token}::`);
}

/** @param {() => Promise<void>} work */
export async function withoutFailing(work) {
  try {
    await work();
  } catch (error) {
    annotate("warning", error instanceof Error ? error.message : String(error));
  }
}
