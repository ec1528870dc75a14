// Running programs for the other scripts. These work on Node 20, before anything is installed.

import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** @param {string} message @returns {never} */
export function fail(message) {
  console.error(`pi-pleat: ${message}`);
  process.exit(1);
}

/**
 * Runs a program in the checkout, and stops if it fails. Its output goes to standard error, since
 * `npm pack --json` shares standard output with its scripts.
 * @param {string} program @param {string[]} args @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options });
  if (status !== 0) fail(`\`${[program, ...args].join(" ")}\` failed${error ? `: ${error.message}` : ""}`);
}

/** A program's output, or undefined if it fails. @param {string} program @param {string[]} args */
export function output(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** Installs a folder's locked packages unless that has been done. @param {string} folder @param {string[]} flags */
export function install(folder, flags) {
  const installed = join(folder, "node_modules/.package-lock.json");
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(join(folder, "package-lock.json")).mtimeMs)
    return;
  run("npm", ["ci", "--no-audit", "--no-fund", "--loglevel=error", `--prefix=.`, ...flags], {
    cwd: folder,
    shell: process.platform === "win32",
  });
}
