import assert from "node:assert/strict";
import { test } from "node:test";
import { SERVICES } from "../rig/services.ts";
import { fold, handleIn, log, logs, run, world } from "./kit.js";

const marked = (w) => w.provider.last.blocks.filter((block) => block.value.cache_control);
const ends = (w) => marked(w).map(({ role, texts }) => texts.join().match(/\[t\d+\]$/)?.[0] ?? role);

/** Each request takes two minutes, so an entry that is not refreshed soon expires. */
const slowly = (w, steps) => steps.map((step) => () => ((w.provider.now += 120_000), step));

/** Takes every breakpoint but pi's own off again. */
const noAnchor = (pi) =>
  pi.on("before_provider_request", ({ payload }) => {
    for (const block of payload.messages.slice(0, -1).flatMap((message) => message.content)) delete block.cache_control;
  });

test("with an API key the free breakpoint goes on the newest prompt or note", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("a"), run("b"));
  assert.deepEqual(ends(w), ["tools", "system", "[t1]", "[t3]"]);
  await w.prompt("More.", run("c"), fold("t5"), run("d"));
  assert.deepEqual(ends(w), ["tools", "system", "[t6]", "[t7]"]);
});

test("with OAuth the identity block gives its breakpoint up", async (t) => {
  const w = await world(t, { apiKey: "sk-ant-oat-test" });
  await w.prompt("Go.", run("a"));
  assert.deepEqual(ends(w), ["tools", "system", "[t1]", "[t2]"]);
  assert.doesNotMatch(marked(w)[1].texts[0], /You are Claude Code/);
});

test("the request after a fold rewrites less with the anchor than without", async (t) => {
  const written = async (extensions) => {
    const w = await world(t, { extensions, settings: { episodes: { autoFold: false } } });
    await w.prompt("Read.", run(log("kept", 20_000)));
    await w.prompt("Build.", ...slowly(w, [...logs("work", 12, 200), fold("t4")]));
    return w.provider.last.bill.written;
  };
  const [anchored, plain] = [await written([]), await written([noAnchor])];
  assert.ok(anchored < 200 && plain > 20_000, `${anchored} against ${plain}`);
});

test("and so does the request after an auto-fold", async (t) => {
  const written = async (extensions) => {
    const w = await world(t, { extensions });
    await w.prompt(log("a long request", 15_000), ...slowly(w, logs("work", 60)));
    const after = w.provider.requests.filter(
      (request, at, all) => at > 0 && handleIn(request.text, "af") !== handleIn(all[at - 1].text, "af"),
    );
    assert.ok(after.length > 2);
    return Math.max(...after.map((request) => request.bill.written));
  };
  const [anchored, plain] = [await written([]), await written([noAnchor])];
  assert.ok(anchored < plain - 14_000, `${anchored} against ${plain}`);
});

test("an OpenAI-compatible route gets it only if it takes Anthropic's markers", async (t) => {
  const markers = async (compat) => {
    const w = await world(t, { api: "openai-completions", model: { compat } });
    await w.prompt("Go.", run("a"), fold("t2"), run("b"));
    const blocks = w.provider.last.body.messages
      .slice(1)
      .flatMap((message) => (Array.isArray(message.content) ? message.content : []));
    return blocks.filter((block) => block.cache_control).map((block) => block.text.slice(-4));
  };
  assert.deepEqual(await markers({ cacheControlFormat: "anthropic" }), ["[t3]", "[t4]"]);
  assert.deepEqual(await markers({}), []);
});

test("Bedrock gets a cache point, and an unknown payload goes through untouched", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("a"));
  const emit = (payload) => w.session.extensionRunner.emitBeforeProviderRequest(payload);

  // pi's own adapter builds the payload, and is stopped before it sends anything.
  const { streamSimple } = await import("@earendil-works/pi-ai/api/bedrock-converse-stream");
  const model = {
    ...w.session.model,
    api: "bedrock-converse-stream",
    id: "anthropic.claude-sonnet-4-5",
    baseUrl: w.provider.url,
  };
  let payload;
  const onPayload = async (built) => {
    payload = await emit(built);
    throw new Error("not sent");
  };
  const messages = await w.session.extensionRunner.emitContext(w.session.messages.slice(0, -1));
  await streamSimple(model, { messages }, { apiKey: "key", onPayload }).result();
  const shapes = payload.messages.map((message) => message.content.map((block) => Object.keys(block)[0]).join());
  assert.deepEqual(shapes, ["text,text,cachePoint", "toolUse", "toolResult,cachePoint"]);

  for (const odd of [{ input: [] }, { messages: [null, 7, { content: [null, "x"] }] }, "text"]) {
    assert.deepEqual(await emit(structuredClone(odd)), odd);
  }
});

const explicit = ({ body }) =>
  body.input
    .flatMap((item) => (Array.isArray(item.content) ? item.content : []))
    .filter((block) => block.prompt_cache_breakpoint?.mode === "explicit")
    .map((block) => block.text.trim());

test("GPT-5.6 and later get breakpoints on prompts", async (t) => {
  const w = await world(t, { service: SERVICES.openai, settings: { episodes: { autoFold: false } } });
  await w.prompt("Go.", run("a"));
  await w.prompt("More.", run(log("b")), fold("t4"));
  assert.deepEqual(w.provider.requests.slice(1).map(explicit), [["[t1]"], ...Array(3).fill(["[t1]", "[t3]"])]);
});

test("routes and models that refuse explicit breakpoints get none", async (t) => {
  const older = { ...SERVICES.openai, catalogue: { provider: "openai", id: "gpt-5.5" } };
  for (const service of [older, SERVICES.azure, SERVICES.codex]) {
    const w = await world(t, { service });
    await w.prompt("Go.", run("a"));
    assert.deepEqual(explicit(w.provider.last), []);
  }
});

test("the request after an auto-fold repeats the last explicit breakpoint, over the same prefix", async (t) => {
  const w = await world(t, { service: SERVICES.openai });
  for (let task = 0; task < 9; task++) await w.prompt(`Task ${task}.`, ...logs(`work${task}`, 8));
  const upTo = ({ body }, stamp) =>
    JSON.stringify(body.input, (key, value) => (key === "prompt_cache_breakpoint" ? undefined : value)).split(
      `${stamp}"`,
    )[0];
  const { requests } = w.provider;
  const afterFolds = [...requests.keys()].filter(
    (at) => at > 0 && requests[at].body.input.length < requests[at - 1].body.input.length,
  );
  assert.ok(afterFolds.length > 2);
  for (const at of afterFolds.slice(1)) {
    const [before, after] = [requests[at - 1], requests[at]];
    const last = explicit(before).at(-1);
    assert.ok(explicit(after).includes(last) && explicit(after).length <= 3, `${last} in ${explicit(after)}`);
    assert.ok(upTo(after, last) === upTo(before, last), `the prefix up to ${last} is unchanged`);
  }
});
