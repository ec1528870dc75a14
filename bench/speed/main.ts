// npm run bench -- [--only search,archive,project,hooks,keys,disk,cpu] [--sizes 20,200] [session.jsonl or folder]...

import { execFileSync } from "node:child_process";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { PACKAGE } from "../../tests/rig/home.ts";
import { typedPath } from "../replay/files.ts";
import { benchCpu } from "./cpu.ts";
import { benchDisk } from "./disk.ts";
import { benchHooks } from "./hooks.ts";
import { benchKeys } from "./keys.ts";
import { messagesOf } from "./measure.ts";
import { benchProject, parseSizes } from "./project.ts";
import { benchLargeArchive, benchSearch } from "./search.ts";

const PARTS: Record<string, (paths: string[], sizes: number[]) => unknown> = {
  search: benchSearch,
  archive: benchLargeArchive,
  project: benchProject,
  hooks: benchHooks,
  keys: benchKeys,
  disk: benchDisk,
  cpu: benchCpu,
};
const USE_WASMTIME = new Set(["search", "hooks"]);

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { only: { type: "string" }, sizes: { type: "string", default: "20,200" } },
  });
  const parts = values.only?.split(",") ?? Object.keys(PARTS);
  const unknown = parts.find((part) => !Object.hasOwn(PARTS, part));
  if (unknown) throw new Error(`there is no part "${unknown}"; the parts are ${Object.keys(PARTS).join(", ")}`);
  const sizes = parseSizes(values.sizes);
  const paths = positionals.map(typedPath);
  if (messagesOf(paths).length === 0) throw new Error("those sessions have no messages");

  if (parts.some((part) => USE_WASMTIME.has(part))) {
    execFileSync("cargo", ["build", "--locked", "--quiet", "--package=pleat-wasmtime", "--target-dir=target"], {
      cwd: PACKAGE,
      stdio: "inherit",
    });
  }
  console.log(
    `${paths.length > 0 ? "Recorded" : "Generated"} sessions; Node ${process.version}; ${cpus().length} x ${cpus()[0]?.model}`,
  );
  for (const part of parts) await PARTS[part]!(paths, sizes);
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exit(1);
}
