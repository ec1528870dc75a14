import assert from "node:assert/strict";
import { test } from "node:test";
import { call, fold, handleIn, logs, run, say, textOf, world } from "./kit.js";

/** The session's requests go to the model `main`, and any others to `other`. */
async function routed(t, options, limits = {}) {
  const router = (pi) =>
    pi.registerVirtualModel({
      provider: "router",
      id: "auto",
      name: "Auto",
      ...limits,
      route: ({ reason }, ctx) => ({
        model: ctx.modelRegistry.find("mock", reason === "direct" ? "other" : "main"),
        thinkingLevel: "low",
      }),
    });
  const w = await world(t, { ...options, extensions: [router] });
  await w.session.setModel(w.session.modelRuntime.getModel("router", "auto"));
  return w;
}

const compactions = (w) => w.branch().filter((entry) => entry.type === "compaction").length;

for (const [when, earlierPrompts] of [
  ["from its first run", []],
  ["once it has answered", ["Hello."]],
]) {
  test(`a route to a 32k model folds instead of compacting, ${when}`, async (t) => {
    const w = await routed(t, { model: { contextWindow: 32_000 }, settings: { compaction: { reserveTokens: 4000 } } });
    for (const prompt of earlierPrompts) await w.prompt(prompt);
    await w.prompt("Go.", ...logs("work", 30, 1500));
    assert.ok(handleIn(w.seen, "af"));
    assert.equal(compactions(w), 0);
  });

  test(`a route to a 1M model gets no rollover warning at 130k, ${when}`, async (t) => {
    const options = {
      model: { contextWindow: 1_000_000 },
      rollover: true,
      settings: { episodes: { autoFold: false } },
    };
    const w = await routed(t, options, { contextWindow: 128_000 });
    for (const prompt of earlierPrompts) await w.prompt(prompt);
    await w.prompt("Go.", ...logs("work", 15, 9000));
    assert.ok(w.provider.last.bill.tokens > 130_000);
    assert.ok(!w.provider.requests.some(({ text }) => text.includes("before this window rolls over")));
  });
}

test("ask and fork go to the routed model, at its thinking level, and read its cache", async (t) => {
  const w = await routed(t);
  await w.prompt("Go.", ...logs("work", 3), call("fork", { task: "Do it." }), say("Forked."), run("x"), fold("t2"));
  const [parent, forked] = w.provider.requests.slice(3);
  await w.prompt("Ask.", call("ask", { handle: handleIn(w.seen), question: "Why?" }), say("Because."));
  assert.match(textOf(w.results("ask")[0]), /^Because\./);
  for (const side of [forked, w.provider.requests.at(-2)]) {
    assert.deepEqual([side.body.model, side.body.thinking], ["main", parent.body.thinking]);
    assert.ok(side.bill.read >= 0.95 * parent.bill.tokens);
  }
});
