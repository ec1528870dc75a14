import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSession, link, sessionFile } from "../../bench/generate.ts";
import { playNatively } from "../../bench/replay/native.ts";
import { play } from "../../bench/replay/play.ts";
import { toRecording } from "../../bench/replay/recording.ts";
import { flatten } from "../rig/blocks.ts";
import { PromptCache } from "../rig/cache.ts";
import { PACKAGE } from "../rig/home.ts";
import { log, place } from "./kit.js";

test("the cache model: writes, reads, the look-back and the life", () => {
  const request = (length, ttl) => {
    const blocks = Array.from({ length }, (_, at) => ({
      type: "text",
      text: "abc".repeat(1100),
      cache_control: at === length - 1 && { ttl },
    }));
    return flatten({ messages: [{ role: "user", content: blocks }] });
  };
  const cache = new PromptCache();
  assert.equal(cache.bill(request(1), 0).cost, 1.25 * 1100);
  assert.equal(cache.bill(request(2), 299_000).cost, 0.1 * 1100 + 1.25 * 1100);
  assert.equal(cache.bill(request(22), 300_000).read, 0, "20 blocks on");
  assert.equal(cache.bill(request(41), 300_000).read, 22 * 1100, "19 blocks on");
  assert.equal(cache.bill(request(41, "1h"), 600_000).cost, 2 * 41 * 1100, "after five minutes");
});

test("an edit of text that has left the view is counted, made and billed as a re-read", async () => {
  const turn = (n, name, args, text) => [
    { role: "assistant", content: [{ type: "toolCall", id: `c${n}`, name, arguments: args }] },
    { role: "toolResult", toolCallId: `c${n}`, content: [{ type: "text", text }] },
  ];
  const edits = [{ oldText: "the old line", newText: "new" }];
  const messages = [
    { role: "user", content: "Go." },
    ...turn(0, "read", { path: "a" }, `the old line\n${log("file")}`),
    ...Array.from({ length: 12 }, (_, n) => turn(n + 1, "bash", { command: "ls" }, "output")).flat(),
    ...turn(20, "edit", { path: "a", edits }, "edited"),
    { role: "assistant", content: [{ type: "text", text: "Done." }] },
  ];
  const recording = toRecording(link(messages.map((message) => ({ type: "message", message }))));
  const [plain, blanked] = [
    await play(recording, "plain pi", { window: 200_000 }),
    await play(recording, "blank old results", { window: 200_000 }),
  ];
  assert.deepEqual(
    [plain.edits, plain.rereads, blanked.rereads, blanked.sizes.length - plain.sizes.length],
    [1, 0, 1, 1],
  );
  assert.ok(blanked.sizes.at(-1) > blanked.sizes.at(-3) + 2000);
});

test("on a generated session auto-fold saves, re-reads before at most 5% of edits, and is never rejected", async () => {
  const recording = toRecording(generateSession(700));
  const [plain, ours] = [
    await play(recording, "plain pi", { window: 200_000 }),
    await play(recording, "pi-pleat", { window: 200_000 }),
  ];
  assert.deepEqual(ours.rejected, []);
  assert.ok(
    plain.tokens / ours.tokens > 1.8 && plain.cost / ours.cost > 1.5,
    `${plain.tokens / ours.tokens}, ${plain.cost / ours.cost}`,
  );
  assert.ok(ours.rereads <= 0.05 * ours.edits, `${ours.rereads} of ${ours.edits}`);
});

test("the command takes a folder with an old format in it, changes nothing, and names what it skips", async (t) => {
  const { home } = await place(t);
  const old = sessionFile(generateSession(20), "/gone")
    .replace('"version":3,', "")
    .replace(/,"id":"e\d+","parentId":[^,}]+/g, "");
  const file = home.write("in/old <one>.jsonl", `\ufeff${old.replaceAll("\n", "\r\n")}`);
  home.write("in/broken.jsonl", "not json");
  const before = readFileSync(file);
  const { status, stdout, stderr } = replay(home, "in");
  assert.match(stdout, /old <one> +\| plain pi[^]*blank old results[^]*pi-pleat/);
  assert.match(stderr, /Skipping .*broken\.jsonl: pi cannot open it as a session/);
  assert.match(readFileSync(join(home.cwd, "replay-out/context.svg"), "utf8"), /old &#60;one&#62;[^]*<polyline/);
  assert.deepEqual([status, readFileSync(file)], [1, before]);
});

function replay(home, ...args) {
  const env = { ...process.env, INIT_CWD: home.cwd };
  return spawnSync(process.execPath, [join(PACKAGE, "bench/replay/main.ts"), ...args], { env, encoding: "utf8" });
}

/** Adds what the generator never makes: steers, the user's commands and another extension's messages. */
function withInterruptions(entries) {
  const interruptions = [
    { type: "message", message: { role: "user", content: "/also check the docs" } },
    { type: "message", message: { role: "bashExecution", command: "make", output: log("make"), exitCode: 2 } },
    { type: "custom_message", customType: "rules", content: "Keep to the house style." },
  ];
  const interrupts = (entry, at) => entry.message.role === "toolResult" && at % 11 === 0;
  return link(entries.flatMap((entry, at) => (interrupts(entry, at) ? [entry, interruptions[at % 3]] : [entry])));
}

const AGREEMENTS = [
  { name: "by default", entries: generateSession(300), conditions: { window: 200_000 }, compacts: false },
  {
    name: "in a small window, with interruptions and other prices",
    entries: withInterruptions(generateSession(300, 2)),
    conditions: { window: 60_000, readPrice: 0.05, writePrice: 1.5 },
    compacts: true,
  },
];

for (const { name, entries, conditions, compacts } of AGREEMENTS) {
  test(`the native replay is within 3% of the one through pi ${name}`, async (t) => {
    const { home } = await place(t);
    const [[native]] = playNatively([home.write("session.jsonl", sessionFile(entries, "/gone"))], [conditions]);
    for (const arm of ["plain pi", "pi-pleat"]) {
      const [model, real] = [native.get(arm), await play(toRecording(entries), arm, conditions)];
      for (const figure of ["tokens", "cost"])
        assert.ok(
          Math.abs(model[figure] / real[figure] - 1) <= 0.03,
          `${arm}, ${figure}: ${model[figure]}, ${real[figure]}`,
        );
      for (const loss of ["answers", "details"]) {
        assert.equal(model[loss].of, real[loss].of);
        assert.ok(Math.abs(model[loss].lost - real[loss].lost) <= 0.01 * real[loss].of, `${arm}, ${loss}`);
      }
      for (const count of ["responses", "edits", "rereads", "summaries", "autoFolds", "rejected"])
        assert.deepEqual(model[count], real[count], `${arm}, ${count}`);
    }
    assert.equal(native.get("plain pi").summaries > 0, compacts);
    assert.ok(native.get("pi-pleat").autoFolds > 0);
  });
}

test("the native command takes a tuning and prices, writes a request, and names what is wrong", async (t) => {
  const { home } = await place(t);
  home.write("s.jsonl", `${sessionFile(generateSession(300), "/gone")}{"type":"mess`);
  const native = (...args) => replay(home, "--native", "s.jsonl", ...args);
  const ours = (...args) => JSON.parse(native("--json", ...args).stdout)[0].overall[1];
  const tuning = (values) => ["--tuning", home.write("tuning.json", JSON.stringify(values))];

  assert.ok(ours().folds > 0);
  const unfolded = ours(...tuning({ shortSessionResponses: 1000 }));
  assert.equal(unfolded.folds, 0);
  const flat = ours("--read-price=1", "--write-price=1");
  assert.equal(flat.cost, flat.tokens);

  const { stdout, stderr } = native("--all");
  assert.match(stdout, /200k window[^]*\| s +\| plain pi[^]*pi-pleat[^]*32k window[^]*1M window/);
  assert.match(stderr, /s\.jsonl: line \d+ is skipped/);
  native("--request=2", "--out=request.txt");
  const headings = readFileSync(join(home.cwd, "request.txt"), "utf8").match(/(?<=^=== )\w+/gm);
  assert.deepEqual(headings.slice(0, -1), ["system", "user", "assistant"]);

  const refusal = (...args) => {
    const { status, stderr } = native(...args);
    assert.equal(status, 2);
    return stderr;
  };
  assert.match(refusal(...tuning({ leastSavin: 1 })), /tuning\.json cannot be used: .*unknown field `leastSavin`/);
  assert.match(refusal(...tuning({ leastSaving: "much" })), /leastSaving: invalid type/);
  assert.match(refusal("--request=9999"), /its responses are 1 to \d+/);
  assert.match(refusal("--window=big"), /--window takes a whole number/);
});
