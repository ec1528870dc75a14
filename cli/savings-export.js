// Loads the component for its `savings` export, which calls none of our imports.

import { instantiate } from "../host-js/instantiate.js";

const PORTS = ["git", "model", "session", "storage", "tools", "user", "waiting", "workspace"];

const unused = new Proxy(
  {},
  {
    get: (_, name) => () => {
      throw new Error(`an estimate called the import ${String(name)}`);
    },
  },
);

/** @param {(text: string) => void} onPanic @returns {import("../dist/pleat.js").Root["savings"]} */
export const loadSavings = (onPanic) =>
  instantiate(Object.fromEntries(PORTS.map((name) => [name, unused])), onPanic).savings;
