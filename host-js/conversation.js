// `pi-pleat/conversation`: folding for any agent, without pi.

import { instantiate } from "./instantiate.js";

const PORTS = ["git", "model", "session", "storage", "tools", "user", "waiting", "workspace"];

/** Stands in for an import, none of which a conversation calls. */
const unused = new Proxy(
  {},
  {
    get: (_, name) => () => {
      throw new Error(`pi-pleat: a conversation called the import ${String(name)}`);
    },
  },
);

/** @type {typeof import("./conversation-types.js").load} */
export function load() {
  const ports = Object.fromEntries(PORTS.map((name) => [name, unused]));
  return instantiate(ports, (text) => process.stderr.write(text)).conversation;
}
