// `npm test`: every check, the quickest first. Run through run.js, which has built the package.

import { globSync } from "node:fs";
import { join } from "node:path";
import { output, root, run } from "./commands.js";

const TARGET = "wasm32-wasip2";
const CARGO_COMPONENT = "0.21.1";
const options = {
  stdio: /** @type {const} */ ("inherit"),
  env: { ...process.env, CARGO_TARGET_DIR: join(root, "target") },
};

/** @param {string} program @param {string[]} args */
function step(program, ...args) {
  console.log(`\n> ${[program, ...args].join(" ").slice(0, 110)}`);
  run(program, args, options);
}

/** cargo-component takes minutes to install, so CI does that and a developer need not. */
function checkCargoComponent() {
  if (!output("cargo", ["component", "--version"])) {
    if (!process.env.CI) return console.log("\ncargo-component is not installed, so its build is left to CI.");
    step("cargo", "install", "cargo-component", `--version=${CARGO_COMPONENT}`, "--locked", "--debug");
  }
  step("cargo", "component", "build", "--locked", "--release", "--package=pleat");
  const env = {
    ...options.env,
    PLEAT_WASM: join(root, "target/wasm32-wasip1/release/pleat.wasm"),
    PLEAT_STEPS: "1000",
  };
  run("cargo", ["test", "--locked", "--package=pleat-wasmtime", "--test=simulation"], { ...options, env });
}

if (!output("cargo", ["fmt", "--version"]) || !output("cargo", ["clippy", "--version"]))
  step("rustup", "component", "add", "rustfmt", "clippy");
step("cargo", "fmt", "--all", "--check");
step("oxfmt", "--check");
step("oxlint", "--deny-warnings");
step("tsc", "--project", ".");
step("cargo", "clippy", "--locked", "--package=pleat", `--target=${TARGET}`, "--", "--deny=warnings");
step("cargo", "clippy", "--locked", "--workspace", "--all-targets", "--", "--deny=warnings");
step("cargo", "test", "--locked", "--workspace");
step("cargo", "build", "--locked", "--workspace", "--bins", "--examples");
const tests = globSync("tests/**/*.test.js", { cwd: root }).toSorted();
step("node", "--test", "--test-force-exit", "--test-concurrency=2", "--test-timeout=1200000", ...tests);
checkCargoComponent();
