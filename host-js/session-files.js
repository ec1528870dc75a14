// Lists session files. It is JavaScript so that the command can use it under node_modules.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/**
 * A fork's side files are no sessions.
 * @param {string} folder @param {{ recursive: boolean }} options @returns {string[]}
 */
export function sessionsIn(folder, { recursive }) {
  const names = readdirSync(folder, { recursive, encoding: "utf8" });
  const isSession = (/** @type {string} */ name) => name.endsWith(".jsonl") && !/\.episodes[/\\]/.test(name);
  return names.filter(isSession).map((name) => join(folder, name));
}

/** @param {string[]} files @returns {string[]} */
export function newestFirst(files) {
  const dated = files.map((file) => ({ file, time: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }));
  return dated.toSorted((a, b) => b.time - a.time).map(({ file }) => file);
}
