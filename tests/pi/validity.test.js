// Every request stays valid. The provider rejects any that is not, which fails the test.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { flatten, rejection } from "../rig/blocks.ts";
import { call, fold, handleIn, logs, run, say, think, world } from "./kit.js";

const thinking = (w) =>
  w.provider.last.blocks.filter((block) => block.value.type === "thinking").map((block) => block.value.thinking);

/** Thinks before, inside and after a span that is folded with `until`. */
const foldInTheMiddle = (w) =>
  w.prompt(
    "Go.",
    think("before", run("alpha")),
    think("inside", [...run("bravo"), ...run("charlie")]),
    think("after", run("delta")),
    think("folding", fold("t3", "A note.", "t4")),
    think("later", run("echo")),
  );

test("the provider does reject what Anthropic's API rejects", () => {
  const text = (text) => ({ type: "text", text });
  const user = (...content) => ({ role: "user", content });
  const assistant = (block) => ({ role: "assistant", content: [block] });
  const rejected = (...messages) => rejection(flatten({ messages }));
  assert.equal(rejected(user(text("hi"))), undefined);
  assert.match(rejected(user({ type: "tool_result", tool_use_id: "a", content: "x" })), /do not pair/);
  assert.match(
    rejected(user(text("hi")), assistant({ type: "tool_use", id: "a", input: {} }), user(text("hi"))),
    /do not pair/,
  );
  assert.match(rejected(user(text(" "))), /non-empty/);
  assert.match(
    rejected(user(...Array.from({ length: 5 }, () => ({ ...text("x"), cache_control: {} })))),
    /maximum of 4/,
  );
  assert.match(
    rejected(user(text("hi")), assistant({ type: "thinking", thinking: "t", signature: "old" }), user(text("hi"))),
    /signature/,
  );
});

for (const api of ["anthropic-messages", "openai-responses", "mistral-conversations", "google-generative-ai"]) {
  test(`the provider does reject a call shown without its logged result, on ${api}`, async (t) => {
    const hide = (pi) =>
      pi.on("context", ({ messages }) => ({ messages: messages.filter(({ role }) => role !== "toolResult") }));
    const w = await world(t, { api, model: { id: "gemini-3-pro" }, without: true, extensions: [hide] });
    w.provider.script.push(run("alpha"));
    await w.session.prompt("Go.");
    assert.match(w.provider.rejected.splice(0).join(), /shown without the result that the log holds/);
  });
}

test("bound reasoning: only what follows a change is dropped, and it stays searchable", async (t) => {
  const w = await world(t);
  await foldInTheMiddle(w);
  assert.deepEqual(thinking(w), ["before", "later"]);
  assert.match(await w.use("recall", { query: "after" }), /t5 reasoning: after/);
});

test("bound reasoning: pi's own compaction, a new prompt and a model switch", async (t) => {
  let section = "one";
  const prompter = (pi) =>
    pi.on("before_agent_start", (event) => void (event.systemPromptOptions.sections.mine = section));
  const w = await world(t, { settings: { compaction: { keepRecentTokens: 3000 } }, extensions: [prompter] });
  await w.prompt("Go.", ...logs("old", 4).map((step) => think("old", step)));
  await w.session.compact();
  await w.prompt("More.", think("new", run("x")));
  assert.deepEqual(thinking(w), ["new"]);
  section = "two";
  await w.prompt("Again.", think("newer", run("y")), think("folding", fold("t9")));
  for (const model of ["other", "main"]) {
    await w.session.setModel(w.session.modelRuntime.getModel("mock", model));
    await w.prompt("Switched.", think(model, run("z")));
    assert.deepEqual(thinking(w), [model]);
  }
});

test("pairing: a crash at any line of a fold or an unfold, with the package and without", async (t) => {
  const w = await world(t);
  await foldInTheMiddle(w);
  await w.command(`/unfold ${handleIn(w.seen)}`);
  await w.prompt("Back.", run("foxtrot"));
  const lines = readFileSync(w.file, "utf8").split(/(?<=\n)/);
  const first = lines.findIndex((line) => line.includes('"kind":"fold"'));
  const unfolded = lines.findIndex((line) => line.includes('"kind":"unfold"'));
  // Plain pi has another prompt, which voids all thinking whatever we did, so it gets the lenient API.
  for (let kept = first + 1; kept <= lines.length; kept++) {
    for (const without of [false, true]) {
      w.provider.dropsUnboundThinking = without;
      const cutAmongEdits = lines[kept]?.includes('"type":"context_edit"');
      await w.restart({ without, cutAmongEdits, rewrite: () => lines.slice(0, kept) });
      await w.prompt("After the crash.", think("again", run("golf")));
      if (!without) assert.equal(w.seen.includes("bravo"), kept > unfolded, `with ${kept} lines`);
    }
  }
});

test("pairing: a /tree jump to any of a fold's edits", async (t) => {
  const w = await world(t);
  await foldInTheMiddle(w);
  const edits = w.branch().filter((entry) => entry.type === "context_edit");
  assert.equal(edits.length, 5);
  for (const { id } of edits) {
    await w.session.navigateTree(id);
    await w.prompt("After the jump.", think("again", run("golf")));
    assert.doesNotMatch(w.seen, /bravo|charlie/);
  }
});

for (const [how, entries] of [
  ["drops", []],
  ["spoils", [{ type: "context_edit", targetId: "nowhere", replacement: null }]],
]) {
  test(`pairing: another extension ${how} every batch`, async (t) => {
    const w = await world(t, { expectsErrors: true, extensions: [(pi) => pi.on("turn_end", () => ({ entries }))] });
    await foldInTheMiddle(w);
    await w.prompt("More.", ...logs("more", 4, 20).map((step) => think("more", step)));
    assert.ok(w.branch().every((entry) => entry.type !== "context_edit"));
    assert.doesNotMatch(w.seen, /bravo|charlie/);
  });
}

test("another extension's edit wins, even after an unfold", async (t) => {
  const redact = (pi) =>
    pi.on("turn_end", ({ entries, toolResults, toolResultEntryIds }) => {
      const secret = toolResults[0]?.content[0].text.includes("hunter2");
      return secret
        ? {
            entries: [
              ...entries,
              { type: "context_edit", targetId: toolResultEntryIds[0], replacement: { content: "redacted" } },
            ],
          }
        : undefined;
    });
  const w = await world(t, { extensions: [redact] });
  await w.prompt("Go.", run("password hunter2"), fold("t2"));
  assert.match(await w.use("recall", { query: "password" }), /No match/);
  assert.match(await w.use("recall", { turn: "t2" }), /redacted/);
  await w.command(`/unfold ${handleIn(w.seen)}`);
  await w.prompt("Back.", run("x"));
  assert.ok(w.provider.requests.every((request) => !request.text.includes("hunter2")));
});

/** A fold with `until`, and then enough work for an auto-fold. */
async function foldBothWays(w) {
  await foldInTheMiddle(w);
  await w.prompt("More.", ...logs("more", 30).map((step) => think("more", step)), call("recall", { query: "bravo" }));
  assert.ok(handleIn(w.seen, "af") && !w.seen.includes("more-3 begins"));
  return w.provider.last.body;
}

test("OpenAI Responses gets each call's reasoning item back", async (t) => {
  const { input } = await foldBothWays(await world(t, { api: "openai-responses" }));
  const calls = input.filter((item) => item.type === "function_call" && item.name !== "recall");
  assert.ok(calls.length > 3);
  for (const { id, call_id } of calls) {
    assert.ok(
      input.some((item) => item.encrypted_content === `sealed_${id.split("_")[1]}_0`),
      `reasoning for ${id}`,
    );
    assert.equal(input.filter((item) => item.type === "function_call_output" && item.call_id === call_id).length, 1);
  }
  for (const [at, item] of input.entries())
    if (item.type === "reasoning") assert.equal(input[at + 1].type, "function_call");
});

test("Gemini gets each call's signature back", async (t) => {
  const { contents } = await foldBothWays(
    await world(t, { api: "google-generative-ai", model: { id: "gemini-3-pro" } }),
  );
  const parts = contents.flatMap((content) => content.parts);
  const calls = parts.filter((part) => part.functionCall);
  assert.ok(calls.length > 3);
  for (const part of calls) assert.match(atob(part.thoughtSignature), /^signed \d+$/);
  assert.equal(parts.filter((part) => part.functionResponse).length, calls.length);
});

test("another maker's model on Anthropic's protocol keeps its reasoning", async (t) => {
  const w = await world(t, { model: { id: "kimi-k3" } });
  w.provider.dropsUnboundThinking = true;
  await w.prompt("Go.", run("alpha"), think("folding", [...say("Folding."), ...fold("t2")]));
  assert.match(JSON.stringify(w.provider.last.body), /"thinking":"folding"/);
});
