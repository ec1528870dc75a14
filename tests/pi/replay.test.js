import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { generateSession, link, sessionFile } from "../../bench/generate.ts";
import { nameOf, PLAIN, PLEAT } from "../../bench/replay/arms.ts";
import { playNatively } from "../../bench/replay/native.ts";
import { play } from "../../bench/replay/play.ts";
import { toRecording } from "../../bench/replay/recording.ts";
import { tradeoff } from "../../bench/replay/tradeoff.ts";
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

/** A PATH whose `cliff` is this shell script. */
function pathWithCliff(home, script) {
  const file = home.write("bin/cliff", `#!/bin/sh\n${script}\n`);
  chmodSync(file, 0o755);
  return `${dirname(file)}${delimiter}${process.env.PATH}`;
}

const STAND_IN = `exec "${process.execPath}" "${join(PACKAGE, "tests/rig/stand-in-cliff.ts")}" "$@"`;

test("a peer is judged by what it passes on, and an edit of text that it dropped is billed a re-read", async (t) => {
  const { home } = await place(t);
  const turn = (n, name, args, text) => [
    { role: "assistant", content: [{ type: "toolCall", id: `c${n}`, name, arguments: args }] },
    { role: "toolResult", toolCallId: `c${n}`, content: [{ type: "text", text }] },
  ];
  const edits = [{ oldText: "the old_line", newText: "new" }];
  const messages = [
    { role: "user", content: "Go." },
    ...turn(0, "read", { path: "a" }, `the old_line\n${log("file")}`),
    ...Array.from({ length: 12 }, (_, n) => turn(n + 1, "bash", { command: "ls" }, "output")).flat(),
    ...turn(20, "edit", { path: "a", edits }, "edited"),
    { role: "assistant", content: [{ type: "text", text: "Done." }] },
  ];
  home.write("s.jsonl", sessionFile(link(messages.map((message) => ({ type: "message", message }))), "/gone"));
  const env = { PATH: pathWithCliff(home, STAND_IN), CLIFF_SHADOW: "1" };
  const args = ["s.jsonl", "--json", "--cliff=100,900000", "--keep=less", "--tradeoff=tradeoff.svg"];
  const { status, stdout, stderr } = replayWith(env, home, ...args);
  assert.equal(status, 0, stderr);

  const [{ overall }] = JSON.parse(stdout);
  assert.deepEqual(
    overall.map(({ arm }) => arm),
    ["plain pi", "pi-pleat", "pi-pleat, keep less", "CliffCompaction, 0.1k", "CliffCompaction, 900k"],
  );
  const [plain, , , dropping, idle] = overall;
  assert.deepEqual({ ...idle, arm: plain.arm }, plain);
  assert.deepEqual([plain.rereads, plain.details.lost], [{ lost: 0, of: 1 }, 0]);
  assert.deepEqual([dropping.rereads, dropping.details.lost, dropping.rejected], [{ lost: 1, of: 1 }, 1, 0]);
  assert.ok(dropping.tokens < plain.tokens);

  const read = (file) => readFileSync(join(home.cwd, file), "utf8");
  const lines = [...read("replay-out/context.svg").matchAll(/points="(.*?)"/g)].map(([, line]) => line.split(" "));
  assert.equal(lines[3].length, lines[0].length + 1, "the re-read is a request");
  const height = (at) => -Number(lines[3].at(at).split(",")[1]);
  assert.ok(height(-2) > height(-3), "which brings the file back");
  assert.match(read("tradeoff.svg"), />keep less<[^]*>0\.1k<[^]*>900k</);
});

test("a peer that is missing or does not start is named, as is a wrong list", async (t) => {
  const { home } = await place(t);
  home.write("s.jsonl", sessionFile(generateSession(20), "/gone"));
  const refusal = (PATH, ...args) => {
    const { status, stderr } = replayWith({ PATH }, home, "s.jsonl", ...args);
    assert.equal(status, 2);
    return stderr;
  };
  const install = /pipx install cliffcompaction==0\.1\.0/;
  assert.match(refusal(home.cwd, "--cliff=45000"), install);
  assert.match(refusal(pathWithCliff(home, "echo another program"), "--cliff=45000"), install);
  const broken = pathWithCliff(home, "echo cliffcompaction 0.1.0; echo no uvicorn >&2; exit 1");
  assert.match(refusal(broken, "--cliff=45000"), /CliffCompaction did not start: no uvicorn/);
  assert.match(refusal(home.cwd, "--cliff=45k"), /--cliff takes a whole number/);
  assert.match(refusal(home.cwd, "--keep=less,most"), /--keep takes .* not "most"/);
  assert.match(refusal(home.cwd, "--keep=less", "--native"), /leave out --native/);
});

test("the trade-off chart places each arm by its figures, and joins each kind in the order of its settings", () => {
  const rows = [
    { arm: PLAIN, lost: 0, lower: 1 },
    { arm: PLEAT, lost: 4, lower: 2 },
    { arm: { kind: "pleat", keep: "less" }, lost: 6, lower: 2.5 },
    { arm: { kind: "pleat", keep: "more" }, lost: 2, lower: 1.25 },
    { arm: { kind: "cliff", threshold: 70_000 }, lost: 8, lower: 1.25 },
    { arm: { kind: "cliff", threshold: 30_000 }, lost: 10, lower: 2 },
  ];
  const overall = rows.map(({ arm, lost, lower }) => ({ arm: nameOf(arm), lower, details: { lost, of: 100 } }));
  const arms = rows.map(({ arm }) => arm);
  const svg = tradeoff({ title: "200k window", sessions: [{}, {}], overall }, arms);

  // Read back as a reader would, against the axes' labels.
  const column = (label) => Number(svg.match(`x="(\\d+)" y="\\d+" dy="20"[^>]*>${label}<`)[1]);
  const row = (label) => Number(svg.match(`y="(\\d+)" dy="4" text-anchor="end">${label}<`)[1]);
  const figures = (point) => {
    const [x, y] = point.split(",");
    const lost = (10 * (x - column("0%"))) / (column("10%") - column("0%"));
    const cost = (100 * (row("0%") - y)) / (row("0%") - row("100%"));
    return `${Math.round(lost)} at ${Math.round(cost)}`;
  };
  assert.deepEqual(
    [...svg.matchAll(/points="(.*?)"/g)].map(([, line]) => line.split(" ").map(figures)),
    [["0 at 100"], ["6 at 40", "4 at 50", "2 at 80"], ["10 at 50", "8 at 80"]],
  );
  assert.match(svg, /2 sessions[^]*>plain pi<[^]*>default<[^]*>keep less<[^]*>keep more<[^]*>70k<[^]*>30k</);
});

test("on a generated session auto-fold saves, re-reads before at most 5% of edits, and is never rejected", async () => {
  const recording = toRecording(generateSession(700));
  const [plain, ours] = [
    await play(recording, PLAIN, { window: 200_000 }),
    await play(recording, PLEAT, { window: 200_000 }),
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
  assert.match(stdout, /old <one> +\| plain pi[^]*pi-pleat/);
  assert.match(stderr, /Skipping .*broken\.jsonl: pi cannot open it as a session/);
  assert.match(readFileSync(join(home.cwd, "replay-out/context.svg"), "utf8"), /old &#60;one&#62;[^]*<polyline/);
  assert.deepEqual([status, readFileSync(file)], [1, before]);
});

const replay = (home, ...args) => replayWith({}, home, ...args);

function replayWith(variables, home, ...args) {
  const env = { ...process.env, ...variables, INIT_CWD: home.cwd };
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
    for (const arm of [PLAIN, PLEAT]) {
      const [model, real] = [native.get(nameOf(arm)), await play(toRecording(entries), arm, conditions)];
      for (const figure of ["tokens", "cost"])
        assert.ok(
          Math.abs(model[figure] / real[figure] - 1) <= 0.03,
          `${arm.kind}, ${figure}: ${model[figure]}, ${real[figure]}`,
        );
      for (const loss of ["answers", "details"]) {
        assert.equal(model[loss].of, real[loss].of);
        assert.ok(Math.abs(model[loss].lost - real[loss].lost) <= 0.01 * real[loss].of, `${arm.kind}, ${loss}`);
      }
      for (const count of ["responses", "edits", "rereads", "summaries", "autoFolds", "rejected"])
        assert.deepEqual(model[count], real[count], `${arm.kind}, ${count}`);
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

const prose = (seed, words) =>
  Array.from({ length: words }, (_, at) => `word${(seed * 7919 + at * 31) % 997}`).join(" ") + ".";
const said = (text) => ({ role: "assistant", content: [{ type: "text", text }] });
const TALKS = {
  talk: (n) => [
    { role: "user", content: prose(n, 40) },
    said(Array.from({ length: 12 }, (_, at) => prose(n + at, 25)).join("\n")),
  ],
  pastes: (n) => [
    { role: "user", content: prose(n, 900) },
    said(Array.from({ length: 6 }, (_, at) => prose(n + at, 25)).join("\n")),
  ],
  "! commands": (n) => [
    { role: "bashExecution", command: `make ${n}`, output: prose(n, 700), exitCode: 0 },
    { role: "user", content: "Why?" },
    said(Array.from({ length: 6 }, (_, at) => prose(n + at, 25)).join("\n")),
  ],
};

for (const [name, exchange] of Object.entries(TALKS))
  test(`a session of ${name} costs no more than in plain pi, beyond our prompt and stamps`, async (t) => {
    const { home } = await place(t);
    const files = [10, 14, 20, 24, 28, 34, 45, 60, 90, 150].map((length) => {
      const messages = Array.from({ length }, (_, n) => exchange(n)).flat();
      return home.write(
        `${length}.jsonl`,
        sessionFile(link(messages.map((message) => ({ type: "message", message }))), "/gone"),
      );
    });
    const conditions = [{ window: 200_000 }];
    const never = home.write("never.json", JSON.stringify({ leastSaving: 1e9, filling: 9 }));
    const cost = (results) => results.map(([played]) => played.get("pi-pleat").cost);
    const unfolded = cost(playNatively(files, conditions, never));
    const ratios = cost(playNatively(files, conditions)).map((folded, at) => folded / unfolded[at]);
    assert.ok(Math.max(...ratios) <= 1, ratios.map((ratio) => ratio.toFixed(3)).join(" "));
  });
