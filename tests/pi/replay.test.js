import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generateSession, link, sessionFile } from "../../bench/generate.ts";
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
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(PACKAGE, "bench/replay/main.ts"), "in"], {
    env: { ...process.env, INIT_CWD: home.cwd },
    encoding: "utf8",
  });
  assert.match(stdout, /old <one> +\| plain pi[^]*blank old results[^]*pi-pleat/);
  assert.match(stderr, /Skipping .*broken\.jsonl: pi cannot open it as a session/);
  assert.match(readFileSync(join(home.cwd, "replay-out/context.svg"), "utf8"), /old &#60;one&#62;[^]*<polyline/);
  assert.deepEqual([status, readFileSync(file)], [1, before]);
});
