// On each of pi's chat adapters, behind that provider's rules, we send only shapes that pi could have sent.

import assert from "node:assert/strict";
import { test } from "node:test";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { callsIn, kindOf } from "../rig/conversation.ts";
import { SERVICES } from "../rig/services.ts";
import { call, fold, handleIn, read, say, think, tool, world } from "./kit.js";
import { autoFolds, CODEMODE, converse, noisy, removePackage, script } from "./strict.js";

const START_NEW_CONTEXT = "context_management_start_new_context";

/** Small, so that auto-fold acts whatever the model's prices are. */
const WINDOW = { contextWindow: 64_000, maxTokens: 8192 };

const files = (home) => ["a", "b"].forEach((name) => home.write(`${name}.js`, `export const ${name} = 1;\n`));

/** Plain pi runs the same calls on tools that do nothing, and never compacts by itself. */
const PLAIN = {
  without: true,
  tools: ["fold", "ask", "fork"].map((name) => tool(name, () => "Noted.")),
  settings: { compaction: { enabled: false, keepRecentTokens: 1 } },
};

/** The model's side of a session. It numbers its calls and remembers their arguments. */
class Actor {
  given = new Map();

  constructor(w, { without = false } = {}) {
    this.w = w;
    this.plain = without;
  }

  #number = (part) => {
    if (!part.tool) return part;
    const id = `call${String(this.given.size).padStart(5, "0")}`;
    this.given.set(id, JSON.parse(JSON.stringify(part.args)));
    return { ...part, id };
  };

  converse(prompt, ...moves) {
    return converse(this.w, prompt, ...moves.map((move) => (Array.isArray(move) ? move.map(this.#number) : move)));
  }

  /** Replies to side requests, which plain pi does not make. */
  aside(...moves) {
    return this.plain ? [] : moves;
  }

  checkArguments() {
    const calls = this.w.provider.requests.flatMap((request) => request.messages.flatMap(callsIn));
    assert.ok(calls.length > 0);
    for (const { id, name, args } of calls) {
      const shown = typeof args === "string" ? { code: args } : args;
      assert.deepEqual(shown, this.given.get(id), `the arguments of ${name} ${id}`);
    }
  }

  /** Such as "tool, then answer". */
  rolePairs() {
    const pairs = ({ messages }) =>
      messages.map(kindOf).map((kind, at, all) => `${all[at - 1] ?? "start"}, then ${kind}`);
    return new Set(this.w.provider.requests.flatMap(pairs));
  }
}

/** Plays a scenario in plain pi and with the package, compares the requests, and goes on without the package. */
async function compare(t, options, scenario) {
  const play = async (how) => {
    const settings = { ...options.settings, ...how.settings };
    const actor = new Actor(await world(t, { model: WINDOW, before: files, ...options, ...how, settings }), how);
    await scenario(actor);
    actor.checkArguments();
    return actor;
  };
  const goOn = (actor) => actor.converse("And without the package?", noisy("plain", 50), "It still runs.");
  const plain = await play(PLAIN);
  await goOn(plain);
  t.diagnostic("the scenario is valid in plain pi");
  const ours = await play({});
  await removePackage(ours.w);
  await goOn(ours);
  ours.checkArguments();
  assert.deepEqual([...ours.rolePairs().difference(plain.rolePairs())], []);
}

async function longWork(actor) {
  await actor.converse("Hello.", "Hello. What shall I do?");
  for (let task = 1; task <= 6; task++) {
    await actor.converse(
      `Do task ${task}.`,
      [...say("I will look first."), ...noisy(`look-${task}`), ...read("a.js"), ...read("b.js")],
      [...noisy(`build-${task}`), ...call("write", { path: `${task}.txt`, content: "a line\n".repeat(80) })],
      [...say(`The build of task ${task} is sound.`), ...noisy(`test-${task}`)],
      noisy(`lint-${task}`),
      `Task ${task} is done.`,
    );
  }
  if (!actor.plain) assert.ok(autoFolds(actor.w) > 1, "auto-fold has acted more than once");
}

async function ownTools(actor) {
  const { w, plain } = actor;
  await actor.converse("Hello.", "Hello. What shall I do?");
  await actor.converse("Build it.", [...say("Building."), ...noisy("build", 500), ...read("a.js")], "It builds.");
  await actor.converse("Test it.", noisy("test", 500), "It passes.");
  await actor.converse("Tidy up.", noisy("tidy", 500), fold("t3", "Built and tested.\nOpen: the docs"), "Tidied.");
  const handle = plain ? "none" : handleIn(w.seen);
  assert.equal(w.seen.includes("test: some ordinary line of build output\n"), plain);
  await actor.converse("What next?", noisy("docs", 50), "The docs.");
  await actor.converse("Ask.", call("ask", { handle, question: "Why?" }), ...actor.aside("Because."), "Asked.");
  const forked = actor.aside(noisy("fork", 50), "The fork is done.");
  await actor.converse("Fork.", [...call("fork", { task: "Do it." }), ...read("b.js")], ...forked, "Forked.");
  if (!plain) assert.match(w.seen, /Because\.[^]*The fork is done\./);
}

async function rollover(actor) {
  const { w, plain } = actor;
  await actor.converse("Hello.", "Hello. What shall I do?");
  await actor.converse("Build it.", [...noisy("build"), ...read("a.js")], noisy("test"), "It builds.");
  await actor.converse(
    "Go on.",
    noisy("lint"),
    ...actor.aside(call(START_NEW_CONTEXT, {})),
    noisy("docs", 50),
    "Done.",
  );
  if (plain) {
    w.provider.fallback = think("Thinking.", say("A summary."));
    // Bound thinking that pi keeps past its own compaction is void, and it asks Claude to drop that.
    w.provider.dropsUnboundThinking = true;
    await w.session.compact();
  }
  await actor.converse("And now?", noisy("more", 50), "Nothing is left.");
  assert.doesNotMatch(w.seen, /build: some ordinary line of build output\n/);
}

test("every chat adapter in pi's catalogue has a service", () => {
  const apis = (models) => new Set(models.map((model) => model.api));
  assert.deepEqual(apis(Object.values(SERVICES)), apis(getBuiltinProviders().flatMap(getBuiltinModels)));
});

for (const [name, service] of Object.entries(SERVICES)) {
  test(`${name}: auto-folds over several prompts`, (t) => compare(t, { service }, longWork));
  test(`${name}: a fold across prompts, open items, ask and fork`, (t) => compare(t, { service }, ownTools));
  test(`${name}: a rollover`, (t) => compare(t, { service, rollover: true }, rollover));
}

test("openai: a codemode call that stays keeps its code", (t) =>
  compare(t, { service: SERVICES.openai, ...CODEMODE }, async (actor) => {
    await actor.converse("Hello.", "Hello. What shall I do?");
    for (let task = 1; task <= 6; task++) {
      const scripts = [1, 2, 3, 4].map((step) => script(`task-${task}-${step}`));
      await actor.converse(`Do task ${task}.`, ...scripts, `Task ${task} is done.`);
    }
    assert.ok(actor.w.provider.last.body.input.some((item) => item.type === "custom_tool_call"));
    if (!actor.plain) assert.ok(autoFolds(actor.w) > 1, "auto-fold has acted more than once");
  }));

test("haiku: folds in the middle of one long task", (t) =>
  compare(t, { service: SERVICES.haiku }, async (actor) => {
    const steps = Array.from({ length: 24 }, (_, step) => noisy(`step-${step}`));
    await actor.converse("Do it all.", noisy("first"), fold("t2"), ...steps, "All is done.");
    await actor.converse("Thanks.", "You are welcome.");
    assert.equal(actor.w.provider.last.body.thinking.type, "enabled");
    if (!actor.plain) assert.ok(autoFolds(actor.w) > 0, "auto-fold has acted");
  }));
