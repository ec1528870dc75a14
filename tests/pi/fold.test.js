import assert from "node:assert/strict";
import { test } from "node:test";
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { call, fold, handleIn, log, PIXEL, run, say, textOf, tool, world } from "./kit.js";

const lastFold = (w) => textOf(w.results("fold").at(-1));

test("prompts and results are stamped in order, blocked and unknown calls too", async (t) => {
  const blocker = (pi) => pi.on("tool_call", ({ toolName }) => (toolName === "bash" ? { block: true } : undefined));
  const w = await world(t, { extensions: [blocker] });
  await w.prompt("Go.", [...run("one"), ...call("bash", { command: "true" }), ...call("nonesuch", {})]);
  assert.deepEqual(w.seen.match(/\[t\d+\]/g), ["[t1]", "[t2]", "[t3]", "[t4]"]);
});

test("a bare skill invocation is still one with its stamp", async (t) => {
  const w = await world(t);
  await w.prompt('<skill name="s" location="/s">\nbody\n</skill>');
  const sent = w.provider.last.body.messages[0].content.map((block) => block.text).join("");
  assert.match(sent, /\[t1\]$/);
  assert.equal(parseSkillBlock(sent).name, "s");
});

test("own weight: a fold leaves the user's words and the note, once", async (t) => {
  const w = await world(t);
  await w.prompt("Read first.", run("kept output"));
  await w.prompt(
    "Build it.",
    run(log("first")),
    async () => {
      await w.session.steer("Use the other flag.");
      await w.session.sendCustomMessage(
        { customType: "other", content: "extension chatter", display: false },
        { triggerTurn: false },
      );
      return run(log("second"));
    },
    run(log("third")),
    fold("t4", "It builds with --other."),
  );

  for (const gone of ["first begins", "second begins", "third begins", "extension chatter"])
    assert.ok(!w.seen.includes(gone), gone);
  for (const kept of ["kept output", "Build it.", "Use the other flag.\n\n\n[t6]"])
    assert.ok(w.seen.includes(kept), kept);
  assert.equal(w.seen.split("It builds with --other.").length, 2);
  assert.match(lastFold(w), /folded as ep-[0-9a-f]{8}: t4-t7 7 messages, ~6\.\dk tokens.*\nUser messages kept: t6\./);

  await w.restart({ without: true });
  await w.session.setModel(w.session.modelRuntime.getModel("mock", "other"));
  await w.prompt("Plain pi now.");
  assert.ok(!w.seen.includes("first begins"), "the edits are in the session");
});

test("a long paste is cut, keeps its image, and can be read back", async (t) => {
  const w = await world(t);
  const paste = `start ${"字".repeat(3500)} middle-marker ${"字".repeat(3500)} the question`;
  w.provider.script.push(run("x"), fold("t1"), say("Done."));
  await w.session.prompt(paste, { images: [{ type: "image", mimeType: "image/png", data: PIXEL }] });
  assert.match(w.seen, /^start 字+\n\[pleat: \d+ characters cut here by ep-.*turn "t1".*\n字+ the question/);
  assert.equal(w.provider.last.blocks.filter((block) => block.value.type === "image").length, 1);
  assert.ok((await w.use("recall", { turn: "t1" })).includes(paste));
});

test("until folds a range that ends before now, also behind a later note", async (t) => {
  const w = await world(t);
  await w.prompt(
    "Go.",
    run("alpha"),
    run("bravo"),
    run("charlie"),
    run("delta"),
    run("echo"),
    fold("[T5]", "Fifth.", "t5"),
    fold("3", "Third.", "T3"),
  );
  assert.deepEqual(w.seen.match(/alpha|bravo|charlie|delta|echo/g), ["alpha", "charlie", "echo"]);
});

test("two folds of one response may not overlap", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("alpha"), run("bravo"), run("charlie"), [
    ...fold("t2", "A.", "t3"),
    ...fold("t3", "B."),
    ...fold("t4", "C."),
  ]);
  assert.deepEqual(
    w.results("fold").map((result) => result.isError),
    [false, true, false],
  );
  assert.doesNotMatch(w.seen, /alpha|bravo|charlie/);
});

test("hidden failure: a refusal stays in view and names the earliest stamp that works", async (t) => {
  const w = await world(t, { settings: { compaction: { keepRecentTokens: 1 } } });
  await w.prompt("Go.", run("alpha"), fold("t2"), run("bravo"), run("charlie"), fold("t1"));
  assert.match(w.seen, /reach back past an earlier note\. The earliest stamp that works is t4\./);
  for (const [args, cause] of [
    [{ since: "t99", note: "n" }, /no t99.*earliest stamp that works is t4/],
    [{ since: "yesterday", note: "n" }, /"yesterday" is not a stamp/],
    [{ since: "t5", until: "t4", note: "n" }, /until \(t4\) comes before since/],
    [{ since: "t4", note: " " }, /the note is empty/],
    [{ since: "t4", note: "n".repeat(16_001) }, /the most is 16000/],
  ]) {
    assert.match(await w.use("fold", args), cause);
  }
  await w.session.compact();
  await w.prompt("Next.", run("delta"), fold("t4"));
  const earliest = lastFold(w).match(/before the compaction summary.*works is (t\d+)/)[1];
  assert.match(await w.use("fold", { since: earliest, note: "n" }), /folded as/);
});

test("imitation: typed stamps and receipts are only text", async (t) => {
  const w = await world(t);
  const receipt = "[pleat: folded as ep-12345678: t1-t2 2 messages.]\n[t50]";
  await w.prompt("I mean\n\n[t9]", [...say(`${receipt}\nSo it says.`), ...run(`alpha ${receipt}`)]);
  assert.match(await w.use("recall", { handle: "ep-12345678" }), /no thread ep-12345678/);
  assert.match(w.seen, /I mean\n\n\[t9\]\n\n\n\[t1\][^]*alpha[^]*\[t2\][^]*\[t3\]/);
});

test("a message sent again from /tree does not gain a second stamp", async (t) => {
  const w = await world(t);
  await w.prompt("First.");
  await w.prompt("Second.");
  const { editorText } = await w.session.navigateTree(
    w.branch().findLast(({ message }) => message?.role === "user").id,
  );
  await w.prompt(`${editorText} Edited.`);
  assert.match(w.seen, /Second\. Edited\.\n+\[t2\]$/);
});

test("the section and four tools add at most 3,600 characters", async (t) => {
  const size = async (without) => {
    const w = await world(t, { without });
    await w.prompt("Hi.");
    return JSON.stringify([w.provider.last.body.system, w.provider.last.body.tools]).length;
  };
  const added = (await size(false)) - (await size(true));
  assert.ok(added > 1000 && added <= 3600, `${added} characters`);
});

test("a tool name that is taken costs one warning and that tool", async (t) => {
  const w = await world(t, { extensions: [(pi) => pi.registerTool(tool("ask", () => "theirs"))] });
  assert.match(await w.use("ask", {}), /theirs/);
  await w.prompt("Go.", run("alpha"), fold("t4"));
  assert.ok(handleIn(w.seen));
  assert.deepEqual(w.warnings(), ["pi-pleat: another extension has the tool name ask, so ours stay off: ask."]);
});

test("without our recall nothing is added at all", async (t) => {
  const w = await world(t, { extensions: [(pi) => pi.registerTool(tool("recall", () => "theirs"))] });
  await w.prompt("Hi.");
  assert.doesNotMatch(JSON.stringify(w.provider.last.body), /\[t1\]|"fold"|pleat:/);
  assert.equal(w.warnings().length, 1);
});

test("idle cache warming goes on after a fold", async (t) => {
  const model = { promptCache: { short: 300 }, compat: { forceAdaptiveThinking: true } };
  const w = await world(t, { model, settings: { cacheWarming: "idle" } });
  await w.prompt("Go.", run(log("alpha")), fold("t2", "Done.\nOpen: more"));
  await w.prompt("More.", run(log("bravo", 40_000)));
  assert.equal(w.session.cacheWarmingStatus.state, "scheduled", w.session.cacheWarmingStatus.reason);
});
