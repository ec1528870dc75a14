import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, call, fold, handleIn, log, logs, PIXEL, run, say, textOf, think, world } from "./kit.js";

/** Asks, and returns the result and the side requests. */
async function ask(w, handle, question, ...replies) {
  const before = w.provider.requests.length;
  await w.prompt("Ask it.", call("ask", { handle, question }), ...replies);
  const result = w.results("ask").at(-1);
  return { text: textOf(result), result, sides: w.provider.requests.slice(before + 1, -1) };
}

test("a fold answers from all that it held, out of the warm cache", async (t) => {
  const w = await world(t, { before: (home) => home.repository({ "a.txt": "a" }) });
  await w.prompt(
    "Go.",
    think("my reason", call("read", { path: "a.txt" })),
    ...logs("work", 5),
    fold("t2"),
    bash("echo b > a.txt"),
  );
  const handle = handleIn(w.seen);
  const { text, result, sides } = await ask(w, handle, "Why?", think("private", say("Because.")));
  assert.match(sides[0].text, /my reason[^]*work-4 begins[^]*Question: Why\?$/);
  assert.ok(sides[0].bill.read / sides[0].bill.tokens >= 0.95);
  assert.match(text, /^\[pleat: changed since ep-.{8} was archived: a\.txt\.\]\nBecause\.\n\[t\d+\]$/);
  assert.equal(result.usage.cacheRead, sides[0].bill.read);
});

test("an auto-fold can be asked after a restart", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", ...logs("work", 30).map((step) => think("hmm", step)));
  await w.restart();
  const { text, sides } = await ask(w, handleIn(w.seen, "af"), "What?", say("That."));
  assert.ok(sides[0].body.tools && /work-\d+ begins/.test(sides[0].text));
  assert.match(text, /^That\./);
});

test("a thread that replies with a tool call runs nothing", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("x"), fold("t2"));
  const { text } = await ask(w, handleIn(w.seen), "Why?", bash("touch ran"), bash("touch ran"));
  assert.match(text, /no answer in text, and no tool was run/);
  assert.match(await w.use("bash", { command: "ls" }), /no output/);
});

test("compacted turns and a thread too large for the model answer from passages, and say so", async (t) => {
  const w = await world(t, { settings: { episodes: { autoFold: false }, compaction: { keepRecentTokens: 1 } } });
  await w.prompt(
    "Go.",
    run(`${log("early", 9000)}the port is 4711\n${log("rest", 9000)}`),
    ...logs("work", 10, 9000),
    fold("t2"),
  );
  const handle = handleIn(w.seen);
  await w.prompt("More.", run("the host is zeus"));
  await w.session.compact();
  await w.session.setModel({ ...w.session.model, contextWindow: 32_000 });

  const large = await ask(w, handle, "Which port?", say("4711"));
  assert.match(large.text, /too large to resume, so this answer comes from the passages that fit[^]*4711/);
  assert.ok(large.sides[0].text.includes("the port is 4711") && large.sides[0].bill.tokens < 16_000);
  const compacted = await ask(w, handleIn(w.seen, "cp"), "Which host?", say("zeus"));
  assert.match(compacted.text, /comes from its passages/);
  assert.match(compacted.sides[0].text, /the host is zeus/);
});

test("blockImages holds for ask and fork, with the parent's very words", async (t) => {
  const w = await world(t, { settings: { images: { blockImages: true } } });
  const image = run({ content: [{ type: "image", mimeType: "image/png", data: PIXEL }] });
  await w.prompt(
    "Go.",
    image,
    think("binds the prefix", call("fork", { task: "Look." })),
    image,
    say("Seen."),
    fold("t2"),
  );
  await ask(w, handleIn(w.seen), "What?", say("Nothing."));
  assert.ok(w.provider.requests.every((request) => !JSON.stringify(request.body).includes(PIXEL)));
});

test("a provider's refusal is reported, and a passing error is retried", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("x"), fold("t2"));
  const handle = handleIn(w.seen);
  assert.match((await ask(w, handle, "Why?", { status: 401, message: "bad key" })).text, /could not answer: .*bad key/);
  assert.match((await ask(w, handle, "Why?", { status: 429, message: "slow down" }, say("Because."))).text, /^Because/);
});

test("a question never follows a tool result directly, which Mistral refuses", async (t) => {
  const w = await world(t, { api: "openai-completions", settings: { compaction: { keepRecentTokens: 1 } } });
  await w.prompt("Go.", run("x"), fold("t2"));
  const resumed = await ask(w, handleIn(w.seen), "Why?", say("Because."));
  await w.prompt("More.", run("y"));
  w.provider.script.push(say("A summary."), say("Its last turn."));
  await w.session.compact();
  w.provider.script.length = 0;
  await w.prompt("Again.");
  const passages = await ask(w, handleIn(w.seen, "cp"), "Why?", say("Because."));
  for (const { sides } of [resumed, passages]) {
    const roles = sides[0].body.messages.map((message) => message.role).join(" ");
    assert.match(roles, /tool.* assistant user$/);
    assert.doesNotMatch(roles, /tool user|user user|assistant assistant/);
  }
});
