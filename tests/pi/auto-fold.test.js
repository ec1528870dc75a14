import assert from "node:assert/strict";
import { test } from "node:test";
import { FREE } from "../rig/home.ts";
import { call, edit, fold, handleIn, log, logs, PIXEL, read, run, say, think, tool, until, world } from "./kit.js";

const autoFolds = (w) => w.branch().filter((entry) => entry.customType === "pi-pleat-auto-fold");
const work = (w, name = "work", count = 30) => w.prompt("Work on.", ...logs(name, count));
const source = (name, lines) =>
  Array.from({ length: lines }, (_, n) => `export const ${name}${n} = compute(${n});`).join("\n");

test("never folding: old work goes by itself, and leaves a digest and one line for the user", async (t) => {
  const w = await world(t, { before: (home) => home.write("old.js", source("old", 900)) });
  const big = call("write", { path: "big.js", content: source("big", 1500) });
  const failing = call("bash", { command: "echo 'error: no such target' >&2; exit 2" });
  await w.prompt("Go.", think("long reasoning", call("read", { path: "old.js" })), failing, big, ...logs("work", 70));

  assert.doesNotMatch(w.seen, /long reasoning|old5 |big5 |work-5 /);
  assert.match(w.seen, /work-66 [^]*work-69 /);
  assert.match(
    w.seen,
    /Read: old\.js t2\nChanged: big\.js t4\nRan: `run` t\d+\nFailed: `echo .*`: error: no such target t3/,
  );
  assert.match(await w.use("recall", { query: "big1200" }), /af-.{8} t4 write call: export const big1200/);

  const lines = w.notices.map((notice) => notice.text);
  assert.equal(lines.length, autoFolds(w).length);
  assert.match(lines[0], /\/unfold af-[^]*"autoFold": false/);
  for (const line of lines.slice(1)) assert.match(line, /^Auto-folded t\d+-t\d+ as af-.{8}, ~\d+k tokens$/);
  await until(() => /tokens archived/.test(w.screen.status));
});

test("mistaken voice: a digest is a marked record in a tool result", async (t) => {
  const w = await world(t);
  await work(w);
  const ours = w.provider.last.blocks.filter((block) => block.message >= 0 && block.texts.join().includes("[pleat"));
  assert.ok(ours.length > 0);
  for (const block of ours)
    assert.deepEqual([block.value.type, block.texts[0].slice(0, 16)], ["tool_result", "[pleat: a record"]);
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

  assert.ok(autoFolds(w).length > 8, "old digests have been merged too");
  const kept = [
    ...Object.values(answers),
    ...Object.values(files),
    "paste ".repeat(1500),
    "1. Add the table",
    "list 2",
    "new mode",
    "My own note.",
  ];
  for (const text of kept) assert.ok(w.seen.includes(text), text.slice(0, 40));
  assert.doesNotMatch(w.seen, /list 1|old mode|beside begins|one-3 /);
  assert.ok(w.provider.last.blocks.some((block) => block.value.type === "image"));
});

test("it keeps the current text of a file in use, once", async (t) => {
  const w = await world(t, { before: (home) => home.write("app.js", source("app", 60)) });
  const look = read("app.js");
  const many = call("edit", {
    path: "./app.js",
    edits: [7, 9].map((n) => ({ oldText: `compute(${n});`, newText: `better(${n});` })),
  });
  await w.prompt("Go.", look, edit("app.js", "compute(5);", "better(5);"), look, many, ...logs("work", 50));
  const current = source("app", 60).replace(/compute\(([579])\);/g, "better($1);");
  assert.equal(w.seen.split(current).length, 2);
  assert.equal(w.seen.split("app30 ").length, 2);
});

test("it keeps more once the agent has to read dropped text again, unless it always looks again", async (t) => {
  const [large, small] = [
    ["la", "lb", "lc"],
    ["sa", "sb", "sc"],
  ];
  const sizes = [...large.map((name) => [name, 300]), ...small.map((name) => [name, 3]), ["glanced", 40]];
  const before = (home) => sizes.forEach(([name, lines]) => home.write(`${name}.js`, source(name, lines)));
  for (const [revisited, keepsMore] of [
    [large, true],
    [[...small, ...large], false],
  ]) {
    const w = await world(t, { before });
    await w.prompt("Go.", ...sizes.map(([name]) => read(`${name}.js`)), ...logs("work", 30));
    assert.deepEqual(
      ["la1 ", "sa1 ", "glanced1 "].map((text) => w.seen.includes(text)),
      [false, true, false],
    );
    const edits = revisited.flatMap((name) => [read(`${name}.js`), edit(`${name}.js`, `${name}1 = `, `${name}One = `)]);
    await w.prompt("Edit.", ...edits, ...logs("more", 30));
    assert.equal(w.seen.includes("glanced1 "), keepsMore);
  }
});

test("own weight: digests stay bounded", async (t) => {
  const w = await world(t);
  w.provider.keepsRequests = false;
  await w.prompt("Go.", ...logs("work", 400, 3000));
  w.provider.keepsRequests = true;
  await w.prompt("And?");
  assert.ok(autoFolds(w).length > 20);
  assert.ok(w.seen.match(/\[pleat: a record/g).length <= 8);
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
