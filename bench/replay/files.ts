// The paths that a command is given.

import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

/** npm runs scripts in the package's folder, and says where it was called from. */
export const typedPath = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

export function sessionFiles(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".jsonl") && !name.includes(".episodes"))
    .toSorted()
    .map((name) => join(path, name));
}
