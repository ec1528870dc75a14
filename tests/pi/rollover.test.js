import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { archived, inMemory } from "../../bench/speed/measure.ts";
import { isSummaryRequest } from "../rig/provider.ts";
import { startPi } from "../rig/session.ts";
import {
  call,
  edit,
  fold,
  handleIn,
  holdGit,
  log,
  logs,
  releasingGit,
  run,
  say,
  textOf,
  think,
  tool,
  until,
  world,
} from "./kit.js";

const [START, REMAINING, RECALL, NOTES] = [
  "start_new_context",
  "get_context_remaining",
  "recall_context",
  "update_notes",
].map((name) => `context_management_${name}`);
const start = call(START, { reason: "full" });
const note = (name, content, action = "write") => call(NOTES, { action, note: name, content });
const on = (t, options) =>
  world(t, { rollover: true, ...options, settings: { episodes: { autoFold: false }, ...options?.settings } });
const json = async (w, name, args) => JSON.parse((await w.use(name, args)).split("\n")[0]);
const windows = (w) =>
  w
    .branch()
    .filter((entry) => entry.type === "compaction")
    .map((entry) => entry.details.pleat);
const offered = (w) => w.provider.last.body.tools.filter(({ name }) => name.startsWith("context_management_")).length;
const config = (w) => readFileSync(`${w.home.agent}/pi-context-management.json`, "utf8");
const saved = (text) => ({ before: (home) => home.write("../agent/pi-context-management.json", text) });

test("it is off by default, and the model hears nothing of it", async (t) => {
  const w = await world(t);
  await w.prompt("Hi.");
  assert.doesNotMatch(JSON.stringify(w.provider.last.body), /context.management/);
  assert.deepEqual(w.notices, []);
});

test("the menu turns it on and off, keeps other keys, and tells the model once each time", async (t) => {
  const w = await world(t, saved('\ufeff{\r\n"mine": [1]\r\n}'));
  for (const [enabled, tools] of [
    [true, 4],
    [false, 0],
    [true, 4],
  ]) {
    w.screen.choices.push(/Settings/, /Experimental context management/);
    await w.command("/context-management");
    assert.deepEqual(JSON.parse(config(w)), { mine: [1], enabled });
    await w.prompt("Hi.", think("bound", run("x")));
    await w.prompt("Again.");
    assert.equal(offered(w), tools);
  }
  assert.deepEqual(w.seen.match(/contract v1|is now off/g), ["contract v1", "is now off", "contract v1"]);
  assert.equal(w.warnings().length, 1);
});

for (const text of ['{ "enabled": true,', '{ "enabled": "true" }', '{ "Enabled": true }', "[]"]) {
  test(`a broken settings file is reported and never overwritten: ${text}`, async (t) => {
    const w = await world(t, saved(text));
    assert.match(w.warnings()[0], /cannot use .*pi-context-management\.json, and leaves it as it is: ./);
    assert.match(await w.command("/context-management on"), /cannot use/);
    assert.equal(config(w), text);
  });
}

test("a name that is taken keeps all four tools off, and pi compacts as usual", async (t) => {
  const w = await on(t, {
    extensions: [(pi) => pi.registerTool(tool(NOTES, () => "theirs"))],
    settings: { compaction: { keepRecentTokens: 1 } },
  });
  assert.match(await w.use(NOTES, {}), /theirs/);
  assert.equal(offered(w), 1);
  await w.session.compact();
  assert.ok(w.provider.requests.some(isSummaryRequest));
  assert.match(w.warnings().join(), /has the tool name context_management_update_notes/);
});

test("lost task: a new window has the user's words, notes, open items and unread results, in the same run", async (t) => {
  const w = await on(t);
  await w.prompt("Never touch main.", run("old output"), fold("t2", "Done.\nOpen: tag the release"));
  const before = (await json(w, REMAINING, {})).windowId;
  const unread = [...run(`head of it\n${log("unread", 30_000)}tail of it`), ...run("short result")];
  await w.prompt("Port the parser.", think("bound", run("zebra")), [
    ...note("plan", "Lexer is done."),
    ...start,
    ...unread,
  ]);

  const [opening, , results] = w.provider.last.body.messages;
  assert.doesNotMatch(JSON.stringify(opening), /head of it|short result/);
  assert.ok(results.content.every((block) => block.type === "tool_result"));
  assert.match(
    w.seen,
    /Port the parser\.[^]*Use context_management_get[^]*Never touch main\.[^]*Lexer is done\.[^]*tag the release[^]*not finished[^]*head of it[^]*turn "t10"[^]*tail of it[^]*short result/,
  );
  assert.ok(!w.seen.includes("zebra") && w.provider.last.bill.tokens < 13_000);
  const [window] = windows(w);
  assert.deepEqual([window.first, window.previous], [before, before]);
  assert.match(window.current, /^[0-9a-f]{8}-[0-9a-f]{4}-4/);

  const handle = handleIn(w.seen, "cw");
  const now = await json(w, REMAINING, {});
  assert.deepEqual(
    [now.windowId, now.contextWindow, now.usedTokens + now.remainingTokens],
    [window.current, 200_000, 200_000],
  );
  assert.match(await w.use("recall", { query: "zebra" }), new RegExp(`${handle} t7 run: zebra`));
  assert.match(await w.command("/episodes"), new RegExp(`${handle} t1-t7`));
  await w.prompt(
    "Ask.",
    call("ask", { handle, question: "Which animal?" }),
    ({ text }) => say(text.match(/zebra/)[0]),
    start,
  );
  assert.deepEqual([windows(w)[1].first, windows(w)[1].previous], [before, window.current]);
});

test("threshold, overflow and /compact all roll over with no model call, after one warning", async (t) => {
  const w = await on(t, { model: { contextWindow: 60_000 }, settings: { compaction: { keepRecentTokens: 1000 } } });
  await w.prompt("Work.", ...logs("work", 24));
  const closing = w.provider.requests.findLast((request) => request.text.includes("work-0 begins"));
  assert.equal(closing.text.match(/tokens remain before this window rolls over/g).length, 1);
  assert.match(closing.text, /tokens remain[^]*work-\d+ begins[^]*work-\d+ begins/, "in time to act on it");
  await w.prompt("Overflow now.", { status: 400, message: "prompt is too long: 70000 tokens > 60000 maximum" });
  assert.match(w.seen, /<user turn="t26">\nOverflow now\./);
  await w.prompt("More.", run(log("more")));
  await w.session.compact();
  assert.equal(windows(w).length, 3);
  assert.ok(!w.provider.requests.some(isSummaryRequest));
  assert.match(w.branch().findLast((entry) => entry.type === "compaction").summary, /had been answered/);
});

test("a closed window has cues like any thread, however slow git is", async (t) => {
  const w = await on(t, { before: (home) => [home.repository({ "a.txt": "a" }), holdGit(t, home)] });
  await w.prompt("Go.", call("read", { path: "a.txt" }), releasingGit(w, start));
  w.home.write("a.txt", "changed");
  assert.match(await w.use("read", { path: "a.txt" }), /a\.txt is in cw-/);
  assert.match(await w.use("recall", { turn: "t2" }), /changed since cw-.{8} was archived: a\.txt/);
});

test("a window's own last edit does not make it stale, whoever closes it", async (t) => {
  for (const closing of [start, run(log("filling", 50_000))]) {
    const w = await on(t, { model: { contextWindow: 60_000 }, before: (home) => home.repository({ "a.txt": "a" }) });
    await w.prompt("Go.", run(log("first", 25_000)), [...edit("a.txt", "a", "A"), ...closing]);
    assert.equal(windows(w).length, 1);
    assert.doesNotMatch(await w.use("recall", { turn: "t3" }), /changed since/);
  }
});

test("another session of the process hears of the switch before its next prompt", async (t) => {
  const w = await on(t);
  await w.prompt("Hi.");
  const other = await startPi(w.home);
  await other.session.prompt("/context-management off");
  await other.stop();
  await w.prompt("Again.");
  assert.match(w.seen, /Again\.[^]*is now off/);
  assert.equal(offered(w), 0);
});

test("history is complete on a branch of 100,000 entries", async (t) => {
  const messages = Array.from({ length: 100_000 }, (_, n) => ({
    type: "message",
    message: { role: "user", content: `entry number${n}x`, timestamp: n },
  }));
  const w = await on(t, { manager: inMemory({ cwd: "/" }, archived(messages)) });
  for (const n of [0, 99_999]) {
    const { items } = await json(w, RECALL, { source: "history", action: "search", query: `number${n}x` });
    assert.equal(
      (await json(w, RECALL, { source: "history", action: "read", id: items[0].id })).text,
      `entry number${n}x`,
    );
  }
  assert.ok((await json(w, RECALL, { source: "history", action: "search", query: "entry" })).total >= 100_000);
});

test("failed save: the window stays, and the model and the user are told", async (t) => {
  const w = await on(t);
  for (const failing of [note("plan", "x".repeat(16_385)), call(NOTES, { action: "write" })]) {
    await w.prompt("Go.", run("zebra"), [...start, ...failing]);
    assert.match(w.seen, /zebra[^]*no new window was opened: saving a note failed in the same batch.*\n\[t\d+\]$/);
  }
  assert.deepEqual(windows(w), []);
  assert.match(w.warnings().at(-1), /kept the current context window/);
});

test("stall or loop: a rollover that would free nothing is refused, and a discarded one is reported", async (t) => {
  let discards = false;
  const w = await on(t, { extensions: [(pi) => pi.on("turn_end", () => (discards ? { entries: [] } : undefined))] });
  await w.prompt("Go.", [...start, ...start], start);
  assert.match(w.seen, /would free nothing/);
  discards = true;
  await w.prompt("Again.", start, run("x"));
  assert.match(w.seen, /another extension discarded the rollover/);
  assert.equal(windows(w).length, 1);
});

for (const [when, isLast, keepRecentTokens] of [
  ["before the window opens", (line) => line.includes("rollover-request"), 1],
  ["before the window opens in a small session", (line) => line.includes("rollover-request"), 20_000],
  ["after the window opens", (line) => line.includes('"type":"compaction"'), 1],
]) {
  test(`stall or loop: after a crash ${when}, the work continues exactly once`, async (t) => {
    const w = await on(t, { settings: { compaction: { keepRecentTokens } } });
    await w.prompt("Go.", run(log("zebra")), start);
    w.provider.script.push(run("x"), say("Continued."));
    await w.restart({ rewrite: (lines) => lines.slice(0, lines.findIndex(isLast) + 1) });
    await until(() => w.provider.script.length === 0 && w.session.isIdle);
    assert.equal(windows(w).length, 1);
    assert.doesNotMatch(w.seen, /zebra/);

    const requests = w.provider.requests.length;
    await w.restart();
    await new Promise((resolve) => setTimeout(resolve, 800));
    assert.equal(w.provider.requests.length, requests);
  });
}

test("an abort cancels the rollover, and nothing continues by itself", async (t) => {
  const w = await on(t, { tools: [tool("escape", () => `${void w.session.abort()}`)] });
  w.provider.script.push([...start, ...call("escape", {})]);
  await w.session.prompt("Go.");
  await w.restart();
  await w.prompt("Hello?", run("x"));
  assert.deepEqual(windows(w), []);
});

test("switched off mid-run, the tools last until it settles; switched on again, nothing changes", async (t) => {
  const toggle = tool("toggle", async ({ states }) => {
    for (const state of states) await w.session.prompt(`/context-management ${state}`);
    return "toggled";
  });
  const w = await on(t, { tools: [toggle] });
  await w.prompt("Go.", [...start, ...call("toggle", { states: ["off", "on"] })]);
  assert.equal(windows(w).length, 1);
  await w.prompt("Again.", [...start, ...call("toggle", { states: ["off"] })]);
  assert.match(w.seen, /no new window was opened: context management is off/);
  assert.equal(offered(w), 4);
  await w.prompt("After.");
  assert.deepEqual([offered(w), w.seen.match(/is now off/g).length, windows(w).length], [0, 1, 1]);
});

test("notes: exact appends, limits, one copy a branch, and bad records skipped one by one", async (t) => {
  const w = await on(t);
  const read = async (id) => (await json(w, RECALL, { source: "notes", action: "read", id })).text;
  await w.prompt("Go.", note("plan", "Use OAuth."), note("plan", " PKCE too.", "append"));
  const shared = w.branch().at(-1).id;
  await w.prompt("Change.", note("plan", "Use keys."));
  assert.equal(await read("plan"), "Use keys.");
  await w.session.navigateTree(shared);
  for (const pleat of [
    { v: 3, kind: "note", name: "plan", append: false, content: "future" },
    { v: 1, kind: "note", name: 7 },
    "junk",
  ]) {
    w.session.sessionManager.appendCustomEntry("pi-context-management-note", { pleat });
  }
  assert.equal(await read("plan"), "Use OAuth. PKCE too.");
  assert.equal((await json(w, RECALL, { source: "notes", action: "search", query: "pkce" })).items[0].id, "plan");

  for (const name of ["n".repeat(129), "bell\x07", " "])
    assert.match(await w.use(NOTES, { action: "write", note: name, content: "x" }), /name has 1 to 128/);
  await w.prompt("Many.", Array.from({ length: 64 }, (_, n) => note(`n${n}`, "x")).flat());
  assert.match(w.seen, /there are 64 notes already/);
  await w.prompt("Large.", Array.from({ length: 16 }, () => note("plan", "é".repeat(8192), "append")).flat());
  assert.match(w.seen, /all notes together may have 262144 bytes/);
});

test("history is listed, searched and read in bounded pages that fit together", async (t) => {
  const w = await on(t, {
    extensions: [(pi) => pi.on("agent_start", () => pi.appendEntry("other", { text: "needle unseen" }))],
  });
  const long = `${'"quoted" line\n'.repeat(5000)}end`;
  await w.prompt("Go.", run(long), Array.from({ length: 45 }, (_, n) => run(`needle ${n}`)).flat(), start);
  async function pages(args) {
    const all = [];
    do all.push(await json(w, RECALL, { source: "history", ...args, cursor: all.at(-1)?.cursor }));
    while (all.at(-1).cursor);
    return all;
  }
  const found = await pages({ action: "search", query: "needle" });
  assert.deepEqual(
    found.map((page) => page.items.length),
    [20, 20, 5],
  );
  assert.equal(new Set(found.flatMap((page) => page.items.map((item) => item.preview))).size, 45);
  const listed = (await pages({ action: "list" })).flatMap((page) => page.items);
  const read = await pages({
    action: "read",
    id: listed.find((item) => item.turn === "t2" && item.role === "result").id,
  });
  assert.equal(read.map((page) => page.text).join(""), long);
  assert.ok(w.results(RECALL).every((result) => Buffer.byteLength(textOf(result)) <= 32_768));
  assert.match(await w.use(RECALL, { source: "history", action: "search", query: "q".repeat(513) }), /1 to 512/);
  assert.match(await w.use(RECALL, { source: "history", action: "read" }), /needs an id/);
  assert.match(await w.use(RECALL, { source: "history", action: "list", cursor: "x" }), /not a cursor/);
});
