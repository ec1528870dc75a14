// Loads the component and gives it the little of WASI that Rust's standard library asks for.
// It is JavaScript because Node does not strip types under node_modules.

import { getRandomValues } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** @type {Map<string, WebAssembly.Module>} */
const modules = new Map();

/** The path of a file in dist/. @param {string} name @returns {string} */
export const built = (name) => fileURLToPath(new URL(`../dist/${name}`, import.meta.url));

/**
 * @param {Record<string, object>} ports Our own interfaces by name.
 * @param {(text: string) => void} onStderr Gets the text of a panic.
 * @returns {import("../dist/pleat.js").Root}
 */
export function instantiate(ports, onStderr) {
  // Node's own loader, since pi's would transpile the generated code again.
  /** @type {typeof import("../dist/pleat.js")} */
  const glue = createRequire(import.meta.url)(built("pleat.js"));
  const own = Object.entries(ports).map(([name, port]) => [`pleat:core/${name}`, port]);
  const imports = { ...wasi(onStderr), ...Object.fromEntries(own) };
  // We use no JSPI, but the glue probes for it, and where it is missing each failed probe takes 2 ms.
  const withoutJspi = Object.create(WebAssembly, {
    promising: { value: (/** @type {unknown} */ exported) => exported },
  });
  return glue.instantiate(compile, imports, undefined, { shim: { globals: { WebAssembly: withoutJspi } } });
}

/** @param {string} name @returns {WebAssembly.Module} */
function compile(name) {
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(built(name)));
  modules.set(name, module);
  return module;
}

/** No environment, no files and no input. @param {(text: string) => void} onStderr @returns {object} */
function wasi(onStderr) {
  class Pollable {
    block() {}
  }
  class OutputStream {
    checkWrite = () => 4096n;
    /** @param {Uint8Array} bytes */
    write = (bytes) => onStderr(Buffer.from(bytes).toString());
    subscribe = () => new Pollable();
    blockingFlush() {}
  }
  const Unused = Object;
  const none = () => undefined;
  const getRandomU64 = () => getRandomValues(new BigUint64Array(1))[0];
  return {
    "wasi:cli/environment": { getEnvironment: () => [] },
    "wasi:cli/exit": { exit: none },
    "wasi:cli/stderr": { getStderr: () => new OutputStream() },
    "wasi:cli/stdin": { getStdin: () => new Unused() },
    "wasi:cli/stdout": { getStdout: () => new OutputStream() },
    "wasi:cli/terminal-input": { TerminalInput: Unused },
    "wasi:cli/terminal-output": { TerminalOutput: Unused },
    "wasi:cli/terminal-stderr": { getTerminalStderr: none },
    "wasi:cli/terminal-stdin": { getTerminalStdin: none },
    "wasi:cli/terminal-stdout": { getTerminalStdout: none },
    "wasi:clocks/monotonic-clock": { now: () => process.hrtime.bigint() },
    "wasi:clocks/wall-clock": { now: () => ({ seconds: BigInt(Math.floor(Date.now() / 1000)), nanoseconds: 0 }) },
    "wasi:io/error": { Error },
    "wasi:io/poll": { Pollable },
    "wasi:io/streams": { InputStream: Unused, OutputStream },
    "wasi:random/insecure-seed": { insecureSeed: () => [getRandomU64(), getRandomU64()] },
    "wasi:random/random": { getRandomU64 },
  };
}
