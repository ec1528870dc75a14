// jco turns a thrown `port-error` into the error of a result, and anything else thrown into a trap.

import type { PortError } from "../wit.ts";

export function portError(error: unknown): PortError {
  if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOENT") return { tag: "not-found" };
  return { tag: "failed", val: error instanceof Error ? error.message : String(error) };
}

export function fallible<Args extends unknown[], Result>(act: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    try {
      return act(...args);
    } catch (error) {
      throw portError(error);
    }
  };
}
