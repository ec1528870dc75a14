// Builds the component into dist/, with jco's JavaScript for it.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fail, install, output, root, run } from "./commands.js";

const TARGET = "wasm32-wasip2";
const dist = join(root, "dist");

if (output("cargo", ["--version"]) === undefined) {
  fail(
    "building from source needs Rust, and `cargo` was not found. Install it from https://rustup.rs, or install the prebuilt npm package.",
  );
}
if (!existsSync(output("rustc", ["--print", "target-libdir", "--target", TARGET]) ?? "")) {
  if (output("rustup", ["--version"]) === undefined)
    fail(`building needs Rust's ${TARGET} target, and there is no rustup to add it.`);
  run("rustup", ["target", "add", TARGET]);
}
run("cargo", ["build", "--locked", "--release", "--package", "pleat", "--target", TARGET, "--target-dir", "target"]);

const component = readFileSync(join(root, "target", TARGET, "release/pleat.wasm"));
const inputs = [
  component,
  readFileSync(join(root, "scripts/package-lock.json")),
  readFileSync(new URL(import.meta.url)),
];
const digest = inputs.reduce((hash, input) => hash.update(input), createHash("sha256")).digest("hex");
const builtFrom = join(dist, "built-from");

if (!existsSync(builtFrom) || readFileSync(builtFrom, "utf8") !== digest) {
  install(join(root, "scripts"), ["--ignore-scripts"]);
  const { transpileBytes } = await import("@bytecodealliance/jco-transpile");
  const { files } = await transpileBytes(component, {
    name: "pleat",
    instantiation: "sync",
    wasiShim: false,
    minify: true,
  });
  // jco's glue reads this variable several times in every call, which costs more than the call.
  files["pleat.js"] = Buffer.from(
    Buffer.from(files["pleat.js"] ?? [])
      .toString()
      .replaceAll("globalThis?.process?.env?.JCO_DEBUG", "false"),
  );
  rmSync(dist, { recursive: true, force: true });
  for (const [name, bytes] of Object.entries({ ...files, "pleat.wasm": component, "built-from": digest })) {
    mkdirSync(dirname(join(dist, name)), { recursive: true });
    writeFileSync(join(dist, name), bytes);
  }
}
