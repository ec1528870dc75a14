// Loads the component and gives it the little of WASI that Rust's standard library asks for.

import { getRandomValues } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { ImportObject } from "../dist/pleat.js";
import type { Root } from "./wit.ts";

const built = (name: string): string => fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
const modules = new Map<string, WebAssembly.Module>();

export const isBuilt = (): boolean => existsSync(built("pleat.js"));

/** `ports` are our own interfaces by name. `onStderr` gets the text of a panic. */
export function instantiate(ports: Record<string, object>, onStderr: (text: string) => void): Root {
  // Node's own loader, since pi's would transpile the generated code again.
  const glue: typeof import("../dist/pleat.js") = createRequire(import.meta.url)(built("pleat.js"));
  const own = Object.entries(ports).map(([name, port]) => [`pleat:core/${name}`, port]);
  const imports = { ...wasi(onStderr), ...Object.fromEntries(own) } as ImportObject;
  // We use no JSPI, but the glue probes for it, and where it is missing each failed probe takes 2 ms.
  const withoutJspi = Object.create(WebAssembly, { promising: { value: (exported: unknown) => exported } });
  return glue.instantiate(compile, imports, undefined, { shim: { globals: { WebAssembly: withoutJspi } } });
}

function compile(name: string): WebAssembly.Module {
  const module = modules.get(name) ?? new WebAssembly.Module(readFileSync(built(name)));
  modules.set(name, module);
  return module;
}

/** No environment, no files and no input. */
function wasi(onStderr: (text: string) => void): object {
  class Pollable {
    block(): void {}
  }
  class OutputStream {
    checkWrite = (): bigint => 4096n;
    write = (bytes: Uint8Array): void => onStderr(Buffer.from(bytes).toString());
    subscribe = (): Pollable => new Pollable();
    blockingFlush(): void {}
  }
  const Unused = Object;
  const none = (): undefined => undefined;
  const getRandomU64 = (): bigint => getRandomValues(new BigUint64Array(1))[0]!;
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
