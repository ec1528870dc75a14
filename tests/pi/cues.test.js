import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, edit, fold, handleIn, logs, read, run, textOf, world } from "./kit.js";

const before = (home) => home.repository({ "a.txt": "a\n", "b.txt": "b\n" });
const count = (w, pattern) => w.seen.match(new RegExp(pattern, "g"))?.length ?? 0;

test("nagging: touching a file names its two newest threads, once", async (t) => {
  const w = await world(t, { before });
  await w.prompt(
    "Go.",
    read("a.txt"),
    read("a.txt"),
    edit("a.txt", "a", "A"),
    run("x"),
    fold("t2", "1", "t2"),
    fold("t3", "2", "t3"),
    fold("t4", "3", "t4"),
  );
  const [, second, third] = w.results("fold").map((result) => handleIn(textOf(result)));
  assert.ok((await w.use("read", { path: "./a.txt" })).includes(`a.txt is in ${third}, ${second}.`));
  await w.restart();
  assert.doesNotMatch(await w.use("read", { path: "a.txt" }), /pleat/);
  assert.doesNotMatch(await w.use("read", { path: "b.txt" }), /pleat/);
});

test("the touch cue covers shell commands, both ways", async (t) => {
  const w = await world(t, { before });
  await w.prompt("Go.", read("a.txt"), bash("echo B > b.txt"), fold("t2"), bash("echo A >> a.txt"), read("b.txt"));
  assert.doesNotMatch(textOf(w.results("fold")[0]), /archived work/);
  assert.match(textOf(w.results("bash")[1]), /archived work on a\.txt is in ep-/);
  assert.match(textOf(w.results("read")[1]), /archived work on b\.txt is in ep-/);
});

test("nagging: open items come once, newest first, within their cap, and only if there are any", async (t) => {
  const w = await world(t, { settings: { episodes: { openReminderMaxTokens: 30 } } });
  await w.prompt("Go.", run("x"), fold("t2", "Done.\nOpen: none"));
  await w.prompt(
    "Next.",
    run("x"),
    fold("t5", `OPEN:\n- ${"an old and long item ".repeat(9)}`),
    run("y"),
    fold("t7", "open: remove the flag\n- tell Ops"),
  );
  assert.equal(count(w, "left open"), 0);
  await w.prompt("And now?");
  assert.match(
    w.seen,
    /left open, newest first:\]\n- remove the flag \(ep-.{8}\)\n- tell Ops \(ep-.{8}\)\n\(1 more in older notes\)$/,
  );
  await w.restart();
  await w.prompt("And then?");
  assert.equal(count(w, "left open"), 1);
});

test("a compaction is followed by one notice, in the very next request", async (t) => {
  const settings = { episodes: { autoFold: false }, compaction: { keepRecentTokens: 3000 } };
  const w = await world(t, { settings, model: { contextWindow: 40_000 }, before });
  await w.prompt("Go.", edit(`${w.home.cwd}/a.txt`, "a", "A"), ...logs("work", 12));
  const first = w.provider.requests.find((request) => request.body.tools && request.text.includes("<summary>"));
  assert.match(first.text, /summary replaced \(t1-t\d+\) are archived as cp-/);
  assert.equal(count(w, "summary replaced"), 1);
  assert.match(await w.use("read", { path: "a.txt" }), /a\.txt is in cp-/);
});

test("the reminder and the notice can be turned off", async (t) => {
  const w = await world(t, {
    settings: { episodes: { openReminder: false, compactionNotice: false }, compaction: { keepRecentTokens: 1 } },
  });
  await w.prompt("Go.", run("x"), fold("t2", "Open: something"));
  await w.session.compact();
  await w.prompt("Next.");
  assert.equal(count(w, "left open|summary replaced"), 0);
});
