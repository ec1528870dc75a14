// Installs and builds whatever is missing, then runs a script on the pinned Node, as pi needs a
// newer one than set-up does.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { install, root, run } from "./commands.js";

install(root, ["--include=dev", "--ignore-scripts"]);
const nodePackage = join(root, "node_modules/node");
const node = join(nodePackage, "bin", process.platform === "win32" ? "node.exe" : "node");
// The package's own install step, which fetches the binary for this machine.
if (!existsSync(node)) run(process.execPath, ["installArchSpecificPackage.js"], { cwd: nodePackage });
await import("./build.js");

const env = { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH}` };
process.exit(spawnSync(node, process.argv.slice(2), { stdio: "inherit", env }).status ?? 1);
