// A thread that answers each file's name with its outcome.

import { readFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { loadSavings } from "./savings-export.js";

/** @type {import("./estimates.js").Shared} */
const { catalogue, cwd } = workerData;
let panic = "";
const load = () => loadSavings((text) => (panic += text));
let savings = load();

/** @param {string} file @returns {import("./estimates.js").Outcome} */
function estimate(file) {
  try {
    return { file, estimate: savings.estimate(file, readFileSync(file), catalogue, cwd) };
  } catch (error) {
    // The component's own refusals are strings.
    if (!(error instanceof Error)) return { file, cause: String(error) };
    const cause = panic.trim() || error.message;
    // An instance that has trapped cannot be used again.
    savings = load();
    panic = "";
    return { file, cause };
  }
}

// oxlint-disable-next-line unicorn/require-post-message-target-origin -- A port has no origin.
parentPort?.on("message", (file) => parentPort?.postMessage(estimate(file)));
