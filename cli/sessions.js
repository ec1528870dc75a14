// Finds the sessions that a command is about, where pi would.

import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { newestFirst, sessionsIn } from "../host-js/session-files.js";

/**
 * @typedef {object} Sessions
 * @property {string[]} files Newest first.
 * @property {string | undefined} cwd If set, a session that was recorded elsewhere is another project's.
 */

/** @param {string} path @returns {string} */
const expand = (path) => resolve(path.replace(/^~(?=$|[/\\])/, () => homedir()));

/** @returns {string} */
export const agentFolder = () => expand(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");

/** @param {string} folder @returns {string | undefined} */
function sessionDirSetIn(folder) {
  const file = join(folder, "settings.json");
  if (!existsSync(file)) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(file))).sessionDir;
  } catch (cause) {
    throw new Error(`${file} cannot be read: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/** @param {string} cwd @returns {string} */
function projectFolder(cwd) {
  const chosen =
    process.env.PI_CODING_AGENT_SESSION_DIR || sessionDirSetIn(join(cwd, ".pi")) || sessionDirSetIn(agentFolder());
  if (chosen) return expand(chosen);
  const name = cwd
    .split(/[/\\:]/)
    .join("-")
    .replace(/^-/, "");
  return join(agentFolder(), "sessions", `--${name}--`);
}

/** With no path, the current project's. @param {string[]} paths @returns {Sessions} */
export function findSessions(paths) {
  if (paths.length === 0) {
    const cwd = process.cwd();
    const folder = projectFolder(cwd);
    const files = existsSync(folder) ? sessionsIn(folder, { recursive: false }) : [];
    if (files.length === 0) throw new Error(`this project has no sessions in ${folder}; name a file or a folder`);
    return { files: newestFirst(files), cwd };
  }
  const files = paths.flatMap((path) => {
    if (!existsSync(path)) throw new Error(`${path}: there is no such file or folder`);
    const found = statSync(path).isDirectory() ? sessionsIn(path, { recursive: true }) : [path];
    if (found.length === 0) throw new Error(`${path}: this folder holds no .jsonl file`);
    return found;
  });
  return { files: newestFirst([...new Set(files)]), cwd: undefined };
}
