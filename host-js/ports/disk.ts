// git, and read-only access to working files.

import { execFile } from "node:child_process";
import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { isAbsolute, sep } from "node:path";
import type { Git, Waiting, Workspace } from "../wit.ts";
import { fallible } from "./errors.ts";
import type { Work } from "./waiting.ts";

export function gitPort(cwd: string, work: Work): typeof Git {
  return { run: (command) => work.ticket((signal) => runGit(command, cwd, signal)) };
}

export function runGit(command: Git.Command, cwd: string, signal: AbortSignal): Promise<Waiting.Outcome> {
  const env = { ...process.env, ...Object.fromEntries(command.env) };
  const limits = { timeout: command.timeoutMs, maxBuffer: command.maxOutput, signal };
  return new Promise((resolve) => {
    const git = execFile(
      "git",
      command.args,
      { cwd, env, encoding: "buffer", windowsHide: true, ...limits },
      (error, stdout) => {
        if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") resolve({ tag: "failed", val: { tag: "too-large" } });
        else if (error?.killed) resolve({ tag: "failed", val: { tag: "timed-out" } });
        else if (error?.code === "ENOENT") resolve({ tag: "failed", val: { tag: "unavailable" } });
        else resolve({ tag: "git", val: { succeeded: !error, stdout } });
      },
    );
    // git may exit without reading, and its status then says why.
    git.stdin?.on("error", () => {}).end(command.stdin);
  });
}

export function workspacePort(cwd: string): typeof Workspace {
  const locate = (path: Uint8Array): Buffer => {
    const bytes = Buffer.from(path);
    return isAbsolute(bytes.toString("latin1")) ? bytes : Buffer.concat([Buffer.from(cwd + sep), bytes]);
  };
  return {
    inspect: (paths) => paths.map((path) => inspect(locate(path))),
    contents: fallible((path) => readFileSync(locate(path))),
  };
}

function inspect(path: Buffer): Workspace.Node {
  try {
    const stats = lstatSync(path, { bigint: true });
    if (stats.isFile())
      return { tag: "file", val: [stats.size, `${stats.size} ${stats.mtimeNs} ${stats.ctimeNs} ${stats.ino}`] };
    if (stats.isSymbolicLink()) return { tag: "link", val: readlinkSync(path, "buffer") };
    return { tag: stats.isDirectory() ? "directory" : "missing" };
  } catch {
    return { tag: "missing" };
  }
}
