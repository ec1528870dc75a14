import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { call, fold, handleIn, log, PIXEL, run, say, sideFolder, textOf, think, world } from "./kit.js";

const numbered = (count) => Array.from({ length: count }, (_, n) => `Warning number ${n}`).join("\n");

test("results, words, reasoning and arguments are found, with handle and turn", async (t) => {
  const w = await world(t);
  const both = [
    ...say("Trying the loader."),
    ...run("ok\n\x1b[31merror\x1b[0m E0425: unresolved import\nok"),
    ...call("write", { path: "a.txt", content: "x\nmagicConstant = 7" }),
  ];
  await w.prompt("Go.", think("perhaps a race", both), fold("t2"));
  const handle = handleIn(w.seen);
  for (const [args, line] of [
    [{ query: "import unresolvd" }, "t2 run: error E0425: unresolved import"],
    [{ query: '"ERROR e0425"' }, "t2 run: error E0425: unresolved import"],
    [{ query: String.raw`e\d{4}: UNRES`, regex: true }, "t2 run: error E0425: unresolved import"],
    [{ query: "race", handle: handle.toUpperCase(), turn: "", cursor: "" }, "t2 reasoning: perhaps a race"],
    [{ query: "loader" }, "t2 run call: Trying the loader."],
    [{ query: "constant" }, "t3 write call: magicConstant = 7"],
  ]) {
    assert.equal((await w.use("recall", args)).split("\n")[0], `${handle} ${line}`);
  }
  assert.match(await w.use("recall", {}), new RegExp(`^${handle} t2-t3`));
  assert.match(await w.use("recall", { handle }), /^t2 run\nt3 write a\.txt/);
});

test("scripts: Chinese is found, and counts a token a character", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run(`${"构建输出的普通内容\n".repeat(400)}错误：数据库连接失败了`), fold("t2"));
  assert.match(w.seen, /~3\.\dk tokens/);
  assert.match(await w.use("recall", { query: "连接失败" }), /t2 run: 错误：数据库连接失败了/);
});

test("secrets: matches past the limit go to an owner-only file, unchanged", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run(`${numbered(500)}\nwarning: API_KEY=sk-live-123`), fold("t2"));
  for (const [limit, shown] of [
    [undefined, 30],
    [5, 5],
    [9999, 200],
  ]) {
    const text = await w.use("recall", { query: '"warning"', limit, handle: handleIn(w.seen) });
    const [, more, path] = text.match(/(\d+) more matches are in (.*)\]/);
    assert.deepEqual([text.match(/^ep-/gm).length, Number(more)], [shown, 501 - shown]);
    assert.equal(dirname(path), sideFolder(w));
    assert.deepEqual([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777], [0o600, 0o700]);
    assert.match(readFileSync(path, "utf8"), new RegExp(`^.*number ${shown}\n[^]*API_KEY=sk-live-123\n$`));
  }
});

test("a turn is read back whole and in pages, with its call and image", async (t) => {
  const w = await world(t);
  const text = `${"é".repeat(30_000)}\r\n\ttabbed\n${numbered(2000)}`;
  const content = [
    { type: "text", text: `\x1b]0;title\x07${text}` },
    { type: "image", mimeType: "image/png", data: PIXEL },
  ];
  await w.prompt("Go.", [...run("sibling"), ...run({ content })], fold("t2"));
  const pages = [];
  for (let cursor = ""; cursor !== undefined;) {
    cursor = (await w.use("recall", { turn: "[T3]", cursor })).match(/cursor "(\d+)"/)?.[1];
    pages.push(w.results("recall").at(-1));
  }
  assert.ok(pages.length > 3 && pages.every((page) => Buffer.byteLength(textOf(page)) < 25_000));
  const blocks = pages.flatMap((page) => page.content).filter((block) => !/^(\[pleat|\[t\d|---)/.test(block.text));
  assert.match(blocks.shift().text, /^run\nkey: \d+$/);
  assert.equal(blocks.pop().data, PIXEL);
  assert.equal(blocks.map((block) => block.text).join(""), text);
  assert.match(await w.use("recall", { turn: "t3", cursor: "99999999" }), /not a cursor/);
  assert.match(await w.use("recall", { turn: "t999" }), /no turn t999/);
});

test("a session begun without the package: compacted turns have addresses, and the unshown stays unfound", async (t) => {
  const secretive = (pi) => pi.on("agent_start", () => pi.appendEntry("other", { text: "zebra in an entry" }));
  const w = await world(t, {
    without: true,
    extensions: [secretive],
    settings: { compaction: { keepRecentTokens: 100 } },
  });
  w.session.recordBashResult("cat shown", { output: "zebra shown", exitCode: 0 });
  w.session.recordBashResult("cat secret", { output: "zebra excluded", exitCode: 0 }, { excludeFromContext: true });
  await w.prompt(
    "Old request.",
    run({ content: [{ type: "text", text: `zebra result\n${log("old")}` }], details: { text: "zebra in details" } }),
  );
  await w.prompt("Later request.", run(log("recent", 300)));
  await w.session.compact();
  await w.restart({ without: false });
  const found = await w.use("recall", { query: "zebra" });
  assert.deepEqual(
    found
      .match(/^cp-.{8} (.*)$/gm)
      .map((line) => line.slice(12))
      .toSorted(),
    ["t0 shell: zebra shown", "t2 run: zebra result"],
  );
  assert.match(w.seen, /Use recall\.\n+\[t5\]/);
  assert.match(await w.use("recall", { turn: "t2" }), /zebra result/);
  assert.match(await w.use("recall", { query: '"Use recall"' }), /No match/, "what is still in view is not archived");
});

test("another branch is only searched by handle", async (t) => {
  const w = await world(t);
  await w.prompt("Root.");
  const root = w.branch().at(-1).id;
  await w.prompt("Go.", run("zebra"), fold("t3"));
  const handle = handleIn(w.seen);
  await w.session.navigateTree(root);
  assert.match(await w.use("recall", { query: "zebra" }), /Nothing is archived/);
  assert.match(await w.use("recall", { query: "zebra", handle }), /t3 run: zebra/);
  assert.match(await w.use("recall", { turn: "t3", handle }), /run result ---\nzebra/);
});

test("bad input names its cause, and nothing in it is a path", async (t) => {
  const w = await world(t, { manager: SessionManager.inMemory() });
  await w.prompt("Go.", run(`${"../../etc/passwd\n".repeat(40)}${"a".repeat(50_000)}!`), fold("t2"));
  assert.match(await w.use("recall", { query: "x", handle: "../../etc/passwd" }), /not a handle/);
  assert.match(await w.use("recall", { query: "(", regex: true }), /regex cannot be used[^]*unclosed group/);
  assert.match(await w.use("recall", { query: "^(a+)+$", regex: true }), /No match/);
  assert.match(await w.use("recall", { query: String.raw`((\w{99}){99}){99}`, regex: true }), /too large/);
  assert.match(await w.use("recall", { query: "x".repeat(2001) }), /longer than 2000/);
  const path = (await w.use("recall", { query: '"../../etc/passwd"' })).match(/are in (.*)\]/)[1];
  assert.match(path, /\/pi-pleat-\w+\/recall-\d+-\w+-etc-passwd\.txt$/);
  await w.stop();
  assert.throws(() => statSync(dirname(path)), "an unsaved session leaves nothing behind");
});
