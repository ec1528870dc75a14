// A fold on an expired cache rewrites nothing that would not have been written anyway.

import assert from "node:assert/strict";
import { test } from "node:test";
import { autoFolds, logs, world } from "./kit.js";

const MINUTE = 60_000;
/** Reads are so cheap that no fold repays a write. */
const cost = { input: 3, output: 15, cacheRead: 0.0003, cacheWrite: 3.75 };
const fiveMinutes = { cost, promptCache: { short: 300 } };

/** Whether the next prompt brings a fold, after a pause in which `meanwhile` happens. */
async function foldsAfter(t, { model, minutes, meanwhile }) {
  const w = await world(t, { model });
  await w.prompt("Build.", ...logs("work", 22, 3000));
  assert.equal(autoFolds(w).length, 0);
  const age = (line) => line.replace(/"timestamp":(\d+)/g, (_, time) => `"timestamp":${time - minutes * MINUTE}`);
  await w.restart({ rewrite: (lines) => lines.map(age) });
  await meanwhile?.(w.session);
  await w.prompt("More.");
  return autoFolds(w).length > 0;
}

test("a cache is cold as soon as its life is over", async (t) => {
  assert.equal(await foldsAfter(t, { model: fiveMinutes, minutes: 3 }), false);
  assert.equal(await foldsAfter(t, { model: fiveMinutes, minutes: 6 }), true);
});

test("pi's warming keeps it alive", async (t) => {
  const meanwhile = (session) =>
    session.sessionManager.appendUsage("cache_warm", "mock", "main-2027", session.messages.at(-1).usage);
  assert.equal(await foldsAfter(t, { model: fiveMinutes, minutes: 50, meanwhile }), false);
});

test("a cache of unknown life is given an hour", async (t) => {
  assert.equal(await foldsAfter(t, { model: { cost }, minutes: 55 }), false);
  assert.equal(await foldsAfter(t, { model: { cost }, minutes: 65 }), true);
});

test("another model has nothing cached", async (t) => {
  const meanwhile = (session) => session.setModel({ ...session.model, id: "other" });
  assert.equal(await foldsAfter(t, { model: fiveMinutes, minutes: 0, meanwhile }), true);
});
