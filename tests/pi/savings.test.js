// What /episodes says was saved, against the bills for the same work with and without the package.

import assert from "node:assert/strict";
import { test } from "node:test";
import { autoFolds, fold, handleIn, log, logs, run, world } from "./kit.js";

const HOUR = 3_600_000;
/** Dear enough that whole cents say something about a small session. */
const cost = { input: 30, output: 150, cacheRead: 3, cacheWrite: 37.5 };

function bill(w) {
  const usages = w.branch().flatMap((entry) => entry.message?.usage ?? entry.usage ?? []);
  const sum = (part) => usages.reduce((total, usage) => total + part(usage), 0);
  return {
    dollars: sum((usage) => usage.cost.total),
    tokens: sum((usage) => usage.input + usage.cacheRead + usage.cacheWrite),
  };
}

async function resumeLater(w, more) {
  const age = (line) => line.replace(/"timestamp":(\d+)/g, (_, time) => `"timestamp":${time - 3 * HOUR}`);
  w.provider.now += 3 * HOUR;
  await w.restart({ rewrite: (lines) => lines.map(age), ...more });
}

/** `work` runs twice, and is told whether it is in plain pi. */
async function compare(t, options, work) {
  const play = async (without) => {
    const w = await world(t, { without, ...options, model: { cost, ...options.model } });
    // About as long as pi's real summaries.
    w.provider.summary = "The summary of earlier work. ".repeat(200);
    await work(w, without);
    return w;
  };
  const [plain, ours] = [await play(true), await play(false)];
  const line = (await ours.command("/episodes")).match(/~(-?[\d.]+)([kM]?) input tokens, about (-?)\$([\d.]+)/);
  const shown = { tokens: line[1] * { "": 1, k: 1e3, M: 1e6 }[line[2]], dollars: Number(line[3] + line[4]) };
  for (const unit of ["dollars", "tokens"]) {
    const billed = bill(plain)[unit] - bill(ours)[unit];
    const figures = `${unit}: ${shown[unit]} shown, ${billed.toFixed(2)} billed`;
    t.diagnostic(figures);
    assert.ok(Math.abs(shown[unit] - billed) <= 0.1 * Math.abs(billed), figures);
  }
  return { plain, ours };
}

const build = (w) => w.prompt("Build.", ...logs("work", 45));

test("a warm session", async (t) => {
  const { ours } = await compare(t, {}, build);
  assert.ok(autoFolds(ours).length > 0);
});

test("a cold resume of a session from plain pi", async (t) => {
  await compare(t, { without: true }, async (w, without) => {
    await w.prompt("Build.", ...logs("work", 25, 3000));
    await resumeLater(w, { without });
    await w.prompt("More.", run("a"));
    assert.equal(autoFolds(w).length, without ? 0 : 1);
  });
});

test("a fold by the model, and a cold resume", async (t) => {
  await compare(t, {}, async (w, without) => {
    await w.prompt("Go.", run(log("big", 15_000)), ...(without ? [] : [fold("t2")]), ...logs("after", 5, 20));
    await resumeLater(w);
    await w.prompt("More.", run("a"));
  });
});

test("an unfold, which makes it a loss", async (t) => {
  await compare(t, { settings: { episodes: { autoFold: false } } }, async (w, without) => {
    await w.prompt("Go.", run(log("big", 15_000)), ...(without ? [] : [fold("t2")]), ...logs("after", 3, 3000));
    if (!without) assert.match(await w.command(`/unfold ${handleIn(w.seen)}`), /^Unfolded/);
    await w.prompt("More.", run("a"));
  });
});

test("a session in which plain pi compacts", async (t) => {
  const { plain } = await compare(t, { model: { contextWindow: 80_000 } }, build);
  assert.ok(plain.branch().some((entry) => entry.type === "compaction"));
});

test("many prompts, several compactions and an unfolded auto-fold", async (t) => {
  const { plain } = await compare(t, { model: { contextWindow: 80_000 } }, async (w, without) => {
    for (let task = 0; task < 10; task++) {
      await w.prompt(`Task ${task}.`, ...logs(`work${task}`, 4, 3500), ...logs(`check${task}`, 4, 300));
      if (task === 5 && !without) assert.match(await w.command(`/unfold ${handleIn(w.seen, "af")}`), /^Unfolded/);
    }
  });
  assert.ok(plain.branch().filter((entry) => entry.type === "compaction").length > 1);
});

test("a session in which plain pi reaches a dearer tier", async (t) => {
  const tiers = [{ inputTokensAbove: 60_000, input: 150, output: 150, cacheRead: 15, cacheWrite: 187.5 }];
  await compare(t, { model: { cost: { ...cost, tiers } } }, build);
});

test("a plan that has an API key is shown no money", async (t) => {
  const service = {
    api: "anthropic-messages",
    rules: [],
    catalogue: { provider: "kimi-coding", id: "kimi-for-coding" },
  };
  const w = await world(t, { service, model: { cost } });
  await w.prompt("Go.");
  assert.match(await w.command("/episodes"), /Saved so far, net: \S+ input tokens\n/);
});
