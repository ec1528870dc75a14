// Read-only access to working files.

import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { isAbsolute, sep } from "node:path";
import type { Workspace } from "../wit.ts";
import { fallible } from "./errors.ts";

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
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats) return { tag: "missing" };
    if (stats.isFile())
      return { tag: "file", val: [stats.size, `${stats.size} ${stats.mtimeNs} ${stats.ctimeNs} ${stats.ino}`] };
    if (stats.isSymbolicLink()) return { tag: "link", val: readlinkSync(path, "buffer") };
    return { tag: stats.isDirectory() ? "directory" : "missing" };
  } catch {
    return { tag: "missing" };
  }
}
