// After a fold the conversation still tells its story, and the work can go on from it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isSummaryRequest } from "../rig/provider.ts";
import {
  autoFolds,
  bash,
  call,
  edit,
  exchange,
  fold,
  log,
  logs,
  read,
  run,
  say,
  tool,
  untilFolded,
  world,
} from "./kit.js";

const filler = (count) => "This part goes on about how the work went. ".repeat(count);
const said = (w) =>
  w.provider.last.blocks
    .filter((block) => block.role === "assistant" && block.value.type === "text")
    .map((block) => block.value.text);

test("options and a warning stay for the user's one-letter reply", async (t) => {
  const w = await world(t);
  const offer = `${filler(20)}\nA) Patch the parser.\nB) Replace it.\nI switched the lint check off.\nWhich one?`;
  await exchange(w, "Look at the parser.", run("x"), offer);
  await w.prompt("B", untilFolded(w));
  assert.deepEqual(said(w), [offer]);
});

test("a list stays whole while the user works through it, and is shortened after", async (t) => {
  const w = await world(t);
  const items = ["cart total", "login redirect", "search paging", "export dates"];
  const list = `I see four problems.\n${items.map((item, n) => `${n + 1}. The ${item} is wrong. ${filler(6)}`).join("\n")}`;
  await exchange(w, "Review the shop.", run("x"), list);
  for (const prompt of ["Fix the first", "Now the second", "And now please see to the third"])
    await exchange(w, prompt, untilFolded(w), `That is fixed.\n- One change\n- Another\n${filler(20)}`);
  await w.prompt("The last one too", untilFolded(w));
  assert.equal(said(w)[0], list);

  for (const topic of ["billing", "shipping", "returns", "reviews"])
    await w.prompt(`Something different: please write up how ${topic} works for newcomers.`, untilFolded(w));
  assert.ok(said(w)[0].length < 600);
  for (const item of items) assert.ok(said(w)[0].includes(`The ${item} is wrong.`), item);
  assert.match(w.seen, /Review the shop\.[^]{0,80}reply shortened, whole at t2\./);
  assert.ok((await w.use("recall", { turn: "t2" })).includes(list.trim()));
});

test("each of 60 prompts is followed by its own answer, in its own words and within the budget", async (t) => {
  const w = await world(t);
  const answers = Array.from(
    { length: 60 },
    (_, n) => `Task ${n} is done and its file is deleted for good. ${filler(30)}`,
  );
  for (const [n, answer] of answers.entries())
    await exchange(w, `Please take care of the job that is called task${n}.`, run(log("work", 1500)), answer);
  await w.prompt("Now write a summary of everything for the changelog.", untilFolded(w));
  assert.deepEqual(
    said(w).map((text, n) => answers[n].startsWith(text.trim()) && text.length > 40),
    answers.map(() => true),
  );
  assert.ok(said(w).join("").length < 20_000);
  assert.equal(said(w).at(-1), answers.at(-1));
});

test("in one long run the findings stay, though the edits beside them go", async (t) => {
  const w = await world(t);
  const finding = "The crash comes from a stale lock in cache_v2. Let me rewrite it.";
  const rewrite = call("write", { path: "lock.txt", content: log("lock", 6000) });
  await w.prompt("Fix it.", [...say(finding), ...rewrite], ...logs("work", 150, 3000));
  assert.deepEqual(said(w), ["The crash comes from a stale lock in cache_v2."]);
  assert.doesNotMatch(w.seen, /lock begins/);
});

test("the model's own fold keeps each prompt's answer", async (t) => {
  const w = await world(t);
  await exchange(w, "One.", run("alpha"), `The first is done, and it uses Postgres from now on. ${filler(40)}`);
  await w.prompt("Two.", run("bravo"), fold("t1"));
  assert.match(said(w).join(), /^The first is done, and it uses Postgres/);
  assert.ok(said(w).join().length < 600);
  assert.match(w.seen, /replies are shortened at: t2/);
});

for (const how of ["compaction", "branch summary"]) {
  test(`a ${how} gets every answer and every file, as in plain pi`, async (t) => {
    const w = await world(t, { settings: { compaction: { keepRecentTokens: 1 } } });
    await w.prompt("Hello.");
    const root = w.branch().at(-1).id;
    for (let n = 0; n < 14; n++) {
      const write = call("write", { path: `file${n}.txt`, content: log("file", 500) });
      await exchange(
        w,
        `Task ${n}.`,
        write,
        ...logs("work", 3),
        `${filler(30)}That was all for the one they call mark${"x".repeat(n)}y.`,
      );
    }
    await w.prompt("Last.", fold("t68"));
    assert.ok(autoFolds(w).length > 1 && !w.seen.includes("marky"));
    const { summary } =
      how === "compaction"
        ? await w.session.compact()
        : (await w.session.navigateTree(root, { summarize: true })).summaryEntry;
    const asked = w.provider.requests
      .filter(isSummaryRequest)
      .map((request) => request.text)
      .join();
    for (let n = 0; n < 14; n++) {
      assert.ok(n === 13 || asked.includes(`mark${"x".repeat(n)}y`), `answer ${n}`);
      assert.match(summary, new RegExp(`<modified-files>[^]*\\bfile${n}\\.txt`));
    }
  });
}

test("a specification stays while it is worked through, without the line that changed", async (t) => {
  const lines = Array.from(
    { length: 200 },
    (_, n) => `- [ ] Requirement ${n}: the service has to handle case number ${n} well.`,
  );
  const w = await world(t, { before: (home) => home.write("SPEC.md", lines.join("\n")) });
  const tick = edit("SPEC.md", "- [ ] Requirement 7:", "- [x] Requirement 7:");
  await w.prompt("Do everything in SPEC.md", read("SPEC.md"), tick, ...logs("work", 120));
  assert.deepEqual(
    lines.filter((line) => !w.seen.includes(line)),
    [lines[7]],
  );
  assert.match(w.seen, /\[x\] Requirement 7/);
});

test("instructions stay however they were loaded, and a fold that takes them says so", async (t) => {
  const skill = tool("skill", () => `Deploy only from main.\n${log("skill", 800)}`);
  const before = (home) => home.write("pkg/AGENTS.md", "Never touch the lockfile.");
  const w = await world(t, { tools: [skill], before });
  const load = [call("skill", { name: "deploy" }), bash("cd pkg && cat AGENTS.md")];
  await w.prompt("Go.", ...load, ...logs("work", 120));
  assert.match(w.seen, /Deploy only from main[^]*Never touch the lockfile/);
  await w.prompt("Again.", ...load, fold("t125"));
  assert.match(w.seen, /instructions left with it.*: skill deploy t125, pkg\/AGENTS\.md t126/);
});

test("the short results of actions stay among many others, and a report while it is worked through", async (t) => {
  const report = `Findings:\n${[1, 2, 3].map((n) => `${n}. src/part${n}.js leaks handle_${n}x. ${filler(8)}`).join("\n")}`;
  const tools = [
    tool("mcp__jobs__start", () => "Started job-4711, still running"),
    tool("subagent", () => report),
    tool("get_user", ({ id }) => `user ${id}: active`),
  ];
  const w = await world(t, { tools });
  const lookups = Array.from({ length: 50 }, (_, n) => call("get_user", { id: 1000 + n }));
  const fix = call("write", { path: "src/part1.js", content: "closed" });
  const actions = [
    call("mcp__jobs__start", {}),
    bash("echo Created '#'$((4700+12))"),
    call("subagent", { task: "review" }),
  ];
  await w.prompt("Go.", ...actions, fix, ...lookups, ...logs("work", 60));
  for (const text of ["Started job-4711, still running", "Created #4712", report])
    assert.ok(w.seen.includes(text), text);
  assert.ok(w.seen.match(/: active/g).length < 20);
});

test("a tool's name or first words make nothing unfoldable", async (t) => {
  const tools = [tool("get_user", () => log("profile", 1500)), tool("fetch", () => `User Guide\n${log("page", 1500)}`)];
  const w = await world(t, { tools });
  const calls = (name, count) => Array.from({ length: count }, (_, id) => call(name, { id }));
  await w.prompt("Go.", ...calls("get_user", 50), ...calls("fetch", 30));
  assert.ok(w.provider.last.bill.tokens < 40_000, `${w.provider.last.bill.tokens}`);
});

test("another extension's messages stay within a bound, are named past it, and can be exempted", async (t) => {
  const w = await world(t, { settings: { episodes: { autoFoldKeepTools: ["law"] } } });
  const send = (customType, content) => w.session.sendCustomMessage({ customType, content, display: false });
  await w.prompt("Hello.");
  await send("rule", "Use tabs.");
  await send("rule", "Never push.");
  await send("dump", log("dump", 5000));
  await send("law", log("law", 5000));
  await w.prompt("Go.", untilFolded(w));
  assert.match(w.seen, /Use tabs\.[^]*Never push\.[^]*law begins[^]*No room for: a `dump` message after t1/);
  assert.doesNotMatch(w.seen, /dump begins/);
});

test("a command keeps its latest outcome, and a failure the line that says why", async (t) => {
  const script =
    "echo 'ok 1 - handles errors'; seq 300; [ -e fixed ] || { echo 'TypeError: total is undefined'; exit 1; }";
  const w = await world(t, { before: (home) => home.write("check.sh", script) });
  await w.prompt("Test.", bash("sh check.sh"), untilFolded(w));
  assert.match(w.seen, /Failed when last run: `sh check\.sh` t2[^]*TypeError: total is undefined/);
  assert.doesNotMatch(w.seen, /handles errors/);
  w.home.write("fixed", "");
  await w.prompt("Again.", bash("sh check.sh"), untilFolded(w));
  assert.match(w.seen, /Ran without error: .*`sh check\.sh`/);
  assert.doesNotMatch(w.seen, /Failed when|TypeError/);
});
