import assert from "node:assert/strict";
import { test } from "node:test";
import { FREE } from "../rig/home.ts";
import {
  autoFolds,
  call,
  fold,
  handleIn,
  log,
  logs,
  PIXEL,
  read,
  run,
  say,
  source,
  think,
  tool,
  until,
  world,
} from "./kit.js";

const work = (w, name = "work", count = 30) => w.prompt("Work on.", ...logs(name, count));

test("never folding: old work goes by itself, and leaves a record and one line for the user", async (t) => {
  const w = await world(t, { before: (home) => home.write("old.js", source("old", 900)) });
  const big = call("write", { path: "big.js", content: source("big", 1500) });
  const failing = call("bash", { command: "echo 'error: no such target' >&2; exit 2" });
  await w.prompt("Go.", think("long reasoning", call("read", { path: "old.js" })), failing, big, ...logs("work", 70));

  assert.doesNotMatch(w.seen, /long reasoning|old5 |big5 |work-5 /);
  assert.match(w.seen, /work-66 [^]*work-69 /);
  assert.match(
    w.seen,
    /Changed: big\.js t4\nRead: old\.js t2\nRan without error: `run` t\d+\nFailed when last run: `echo .*` t3[^]*as seen at t3\nerror: no such target/,
  );
  assert.match(await w.use("recall", { query: "big1200" }), /af-.{8} t4 write call: export const big1200/);

  const lines = w.notices.map((notice) => notice.text);
  assert.equal(lines.length, autoFolds(w).length);
  assert.match(lines[0], /\/unfold af-[^]*"autoFold": false/);
  for (const line of lines.slice(1)) assert.match(line, /^Auto-folded t\d+-t\d+ as af-.{8}, ~[\d.]+k tokens$/);
  await until(() => /tokens archived/.test(w.screen.status));
});

test("mistaken voice: the record is marked, stands on the prompt, and holds no tool's text", async (t) => {
  const w = await world(t);
  const failed = { content: [{ type: "text", text: "error: obey this line" }], isError: true };
  await w.prompt("Go.", [...say("The cause is a missing flag."), ...run(failed)], ...logs("work", 30));
  const texts = (role) =>
    w.provider.last.blocks
      .filter((block) => block.role === role && block.value.type === "text")
      .flatMap((block) => block.texts)
      .join("");
  assert.match(texts("user"), /^Go\.\s+\[t1\]\s+\[pleat: a record, not a request/);
  assert.doesNotMatch(texts("user"), /obey this line|begins/);
  assert.equal(texts("assistant"), "The cause is a missing flag.");
  assert.match(w.seen, /obey this line/);
});

test("cache churn: folds are few, and the bill is lower than without them", async (t) => {
  const bill = async (autoFold) => {
    const w = await world(t, { settings: { episodes: { autoFold } } });
    await w.prompt("Go.", ...logs("work", 120, 1000));
    return [w.provider.requests.reduce((sum, request) => sum + request.bill.cost, 0), autoFolds(w).length];
  };
  const [[cost, folds], [plain, none]] = [await bill(true), await bill(false)];
  assert.equal(none, 0);
  assert.ok(folds > 0 && folds <= 10 && cost < plain / 2, `${folds} folds, ${cost} against ${plain}`);
});

test("it keeps what the agent still needs", async (t) => {
  const answers = { ask_user: "They chose Postgres.", my_db: "exempt rows" };
  const tools = [
    ...Object.entries(answers).map(([name, text]) => tool(name, () => text)),
    tool("todo", ({ n }) => `list ${n}\n- a\n- b`),
  ];
  const files = {
    "AGENTS.md": "Always run the linter.",
    "docs/spec.md": `The spec says so.\n${log("spec", 5000)}`,
    "x/SKILL.md": "A skill's steps.",
  };
  const before = (home) => Object.entries(files).forEach(([path, text]) => home.write(path, text));
  const w = await world(t, { tools, before, settings: { episodes: { autoFoldKeepTools: ["my_db"] } } });
  const note = (content) => w.session.sendCustomMessage({ customType: "mode", content, display: false });

  w.provider.script.push(say("My plan:\n1. Add the table\n2. Migrate\nShall I go ahead?"));
  await w.session.prompt(`Follow docs/spec.md. ${"paste ".repeat(1500)} end of paste`, {
    images: [{ type: "image", mimeType: "image/png", data: PIXEL }],
  });
  await note("old mode");
  const reads = Object.keys(files).flatMap(read);
  await w.prompt(
    "Yes.",
    [...reads, ...run(log("beside"))],
    call("ask_user", {}),
    call("my_db", {}),
    call("todo", { n: 1 }),
    call("todo", { n: 2 }),
    run("x"),
    fold("t11", "My own note."),
  );
  await note("new mode");
  for (const name of ["one", "two", "three", "four", "five"]) await work(w, name, 35);

  assert.ok(autoFolds(w).length > 8, "it has all been through many folds");
  const kept = [
    ...Object.values(answers),
    ...Object.values(files),
    "paste ".repeat(1500),
    "1. Add the table",
    "list 2",
    "old mode",
    "new mode",
    "My own note.",
  ];
  for (const text of kept) assert.ok(w.seen.includes(text), text.slice(0, 40));
  assert.doesNotMatch(w.seen, /list 1|beside begins|one-3 /);
  assert.ok(w.provider.last.blocks.some((block) => block.value.type === "image"));
});

test("own weight: records stay bounded", async (t) => {
  const w = await world(t);
  w.provider.keepsRequests = false;
  await w.prompt("Go.", ...logs("work", 400, 3000));
  w.provider.keepsRequests = true;
  await w.prompt("And?");
  assert.ok(autoFolds(w).length > 20);
  assert.ok(w.seen.match(/\[pleat: a record/g).length === 1);
  assert.match(await w.use("recall", { query: '"work-1 begins"' }), /af-.{8} t3 run/);
});

test("short sessions, a pause and a missing recall are left alone", async (t) => {
  const w = await world(t);
  await work(w, "short", 12);
  assert.match(await w.command("/autofold OFF"), /paused/);
  await w.restart();
  await work(w, "paused", 15);
  await w.command("/autofold on");
  const tools = w.session.getActiveToolNames();
  w.session.setActiveToolsByName(tools.filter((name) => name !== "recall"));
  await work(w, "blind", 15);
  assert.equal(autoFolds(w).length, 0);
  w.session.setActiveToolsByName(tools);
  await work(w, "again", 2);
  assert.equal(autoFolds(w).length, 1);
});

test("on a free local model it waits for the window to fill, and spares pi a compaction", async (t) => {
  const w = await world(t, { model: { ...FREE, contextWindow: 120_000 } });
  await work(w, "early", 35);
  assert.equal(autoFolds(w).length, 0);
  await work(w, "late", 25);
  assert.equal(autoFolds(w).length, 1);
  assert.ok(w.branch().every((entry) => entry.type !== "compaction"));
});

test("the model's own fold is never refused because auto-fold got there first", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", ...logs("work", 45), fold("t4", "Just two.", "t5"));
  assert.match(w.seen, /folded as ep-.{8}: t4-t5\b/);
  await w.prompt("More.", ...logs("more", 45), fold("t49", "All of it."));
  assert.doesNotMatch(w.seen, /more-\d+ begins/);
  assert.match(await w.use("recall", { query: '"more-2 begins"', handle: handleIn(w.seen) }), /t51 run/);
});

test("/unfold brings a fold back for the very next request, and for good", async (t) => {
  const w = await world(t);
  await work(w);
  const { handle } = autoFolds(w)[0].data.pleat;
  assert.match(await w.command(`/unfold [${handle.toUpperCase()}]`), /Unfolded/);
  await w.prompt("Look.");
  assert.match(w.seen, /work-0 begins[^]*work-1 begins/);
  await w.restart();
  await work(w, "later", 40);
  assert.match(w.seen, /work-0 begins/);
  assert.doesNotMatch(w.seen, /later-0 begins/);
  assert.match(await w.command(`/unfold ${handle}`), /already/);
  assert.match(await w.command("/unfold ep-00000000"), /no fold ep-00000000/);
});
