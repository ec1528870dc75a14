// The component with no session of its own, and read-only access to files.

import { readFileSync, statSync } from "node:fs";
import { instantiate } from "../host-js/instantiate.js";

/** @typedef {import("../dist/interfaces/pleat-core-waiting.js").Reply} Reply */

const nothing = () => undefined;

function unavailable() {
  throw { tag: "unavailable" };
}

const workspace = {
  /** @param {Uint8Array[]} paths */
  inspect: (paths) =>
    paths.map((path) => {
      const stats = statSync(Buffer.from(path), { throwIfNoEntry: false });
      return stats?.isFile()
        ? { tag: "file", val: [BigInt(stats.size), `${stats.size} ${stats.mtimeMs}`] }
        : { tag: "missing" };
    }),
  /** @param {Uint8Array} path */
  contents(path) {
    try {
      return readFileSync(Buffer.from(path));
    } catch (error) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
      throw code === "ENOENT" ? { tag: "not-found" } : { tag: "failed", val: message };
    }
  },
};

/** @returns {{ root: import("../dist/pleat.js").Root, job(start: (job: number) => void): Promise<void> }} */
export function openComponent() {
  /** @type {Map<number, (reply: Reply) => void>} */
  const jobs = new Map();
  let serial = 0;
  const waiting = {
    now: () => Date.now(),
    timer() {
      const ticket = ++serial;
      setImmediate(() => root.hooks.resume(ticket, { tag: "elapsed" }));
      return ticket;
    },
    abandon: nothing,
    finish: (/** @type {number} */ job, /** @type {Reply} */ reply) => jobs.get(job)?.(reply),
  };
  const ports = {
    workspace,
    waiting,
    git: { run: unavailable },
    model: { current: nothing, contextTokens: nothing, complete: unavailable },
    session: { leaf: nothing, size: () => 0, read: nothing, append: unavailable, send: nothing, compact: nothing },
    storage: {
      folder: nothing,
      writeSide: unavailable,
      appendSide: unavailable,
      readSide: unavailable,
      configPath: String,
      readConfig: unavailable,
      writeConfig: unavailable,
    },
    tools: { registered: () => [], declare: nothing, setActive: nothing, callable: () => [], execute: unavailable },
    user: { settings: () => new Uint8Array(), notify: nothing, redraw: nothing },
  };
  const root = instantiate(ports, (text) => process.stderr.write(text));
  root.hooks.open(process.cwd(), "", false);

  /** A refusal is thrown. @param {(job: number) => void} start @returns {Promise<void>} */
  async function job(start) {
    /** @type {Reply} */
    const reply = await new Promise((finish) => {
      jobs.set(++serial, finish);
      start(serial);
    });
    if (reply.isError) throw new Error(reply.content.map((part) => part.val).join("\n"));
  }
  return { root, job };
}
