// The real TUI, in tmux.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { PACKAGE } from "../rig/home.ts";
import { bash, call, fold, say } from "./kit.js";
import { skip, terminal } from "./terminal.js";

test("folds, forks and the archive on screen, with no stamp in sight", { skip }, async (t) => {
  const { provider, screen, shows, press, type, enter } = await terminal(t);

  provider.script.push(bash("echo zeb''ra"), fold("t2", "The secret note."), say("Built."));
  await enter("Build it.", /▸ bash echo[^]*▸ ep-.{8} t2 2 messages[^]*Built\.[^]*pleat: 1 thread/);
  assert.doesNotMatch(screen(), /zebra|The secret note|Folded ep-/);
  await press("C-o", /zebra[^]*The secret note\./);
  await press("C-o", /▸ ep-/);

  const finish = Promise.withResolvers();
  provider.script.push(call("fork", { task: "Dig." }), bash("echo dug"), () => finish.promise, say("Forked."));
  await enter("Fork it.", /fk-.{8} 0:\d\d turn 2, waiting for the model/);
  await enter("/forks", /── Forks[^]*bash result ---\n dug/);
  finish.resolve(say("All dug."));
  await shows(/finished[^]*All dug\./);
  await press("Escape", /▸ fk-.{8} finished[^]*Forked\./);

  await enter("/episodes", /In the window: .*\n ░+█[^]*Saved so far[^]*\[Context\]/);
  await press("Tab", /→ \d\d:\d\d +Fork it\.\n +fk-.*\n +\d\d:\d\d +Build it\.\n +ep-/);
  await type("dug", /fk-.{8} t\d+ bash +dug/);
  await press("Escape", /\[Threads\]/);
  await press("Escape", /Forked\./);

  await enter("/reload", /Reloaded/);
  await shows(/Build it\.[^]*▸ bash echo[^]*▸ ep-[^]*Fork it\./);
  assert.doesNotMatch(screen(), /\[t\d+\]|internal fault/);
  await enter("/fork", /Fork from/);
  await press("Enter", /─\n ?Fork it\. *\n─/);
});

for (const columns of [60, 160]) {
  test(`see, search, pin and unfold at ${columns} columns, in Chinese`, { skip }, async (t) => {
    const { provider, screen, shows, press, type, enter } = await terminal(t, { columns, rows: 30 });
    const prompt = `修复购物车${"，然后运行全部测试".repeat(10)}`;
    provider.script.push(bash("seq 200; echo 数据库连接''失败; seq 300 400"), fold("t2", "已修复。"), say("完成。"));
    await type(prompt, /修复购物车/);
    await press("Enter", /完成。[^]*pleat: 1 thread/);
    const percent = screen().match(/(\d+\.\d)%\/200k/)[1];

    await enter("/episodes", /t1 prompt +修复购物车.*… +\d+\n[^]*fold note[^]*answer +完成。/);
    assert.ok(screen().includes(`of 200k tokens (${percent}%)`), "the heading agrees with pi's footer");
    await press("Down", /→ t1 prompt[^]*ctrl\+p pin/);
    await press("C-p", /→\*t1 pin [^]*ctrl\+p unpin/);
    await press("C-p", /→ t1 prompt/);

    await type("连接失败", /→ t2 bash +数据库连接失败/);
    await press("Enter", /\n 200\n 数据库连接失败\n 300\n[^]*lines 2\d\d-2\d\d of 30\d/);
    await type("/377", /Find: 377/);
    await press("Enter", /\n 377\n[^]*"377" 1 of 1/);
    await press("Escape", /Search: 连接失败/);
    await press("Escape", /\[Context\]/);
    await press("Tab", /→ \d\d:\d\d +修复购物车.*…\n +ep-.{8} t2 2 messages[^]*ctrl\+r unfold/);
    await press("Escape", /pleat: 1 thread/);
    await shows(/^(?![^]*── Episodes)/);

    await enter("/episodes t2", /--- t2 bash result ---\n 1\n 2\n/);
    await press("Escape", /\[Context\]/);
    await press("Escape", /^(?![^]*── Episodes)/);
    await enter("/pin", /── Pin[^]*→ t3 result[^]*t1 prompt/);
    await press("End", /→ t1 prompt/);
    await press("Enter", /Pinned t1/);
    await enter("/unfold", /── Unfold[^]*→ \d\d:\d\d +修复/);
    await press("Enter", /Unfolded ep-/);
    await type("/unpin t", /t1 +修复购物车|→ t1\n/);
  });
}

test("the picker says that a fold will not fit before it is chosen", { skip }, async (t) => {
  const options = { model: { contextWindow: 40_000 }, settings: { episodes: { autoFold: false } } };
  const { provider, press, enter } = await terminal(t, options);
  provider.script.push(bash("seq 100000 101900"), bash("seq 100000 101900"), bash("seq 100000 101900"), fold("t2"));
  provider.script.push(bash("seq 200000 201900"), bash("seq 200000 201900"), say("Counted."));
  await enter("Count.", /Counted\./);
  await enter("/unfold", /── Unfold[^]*~13k tokens and the window has room for/);
  await press("Enter", /── Unfold[^]*has room for/);
  await press("Escape", /^(?![^]*── Unfold)[^]*pleat: 1 thread/);
});

test("an auto-fold has one line, also after a restart", { skip }, async (t) => {
  const { provider, screen, shows, enter, restart } = await terminal(t);
  const lines = () => screen("-S", "-").match(/Auto-folded t\d+-t\d+ as af-.{8}/g) ?? [];
  const step = () => {
    if (provider.last.text.includes("[pleat: a record")) return say("Built.");
    provider.script.push(step);
    return bash("yes some ordinary line of build output here | head -300");
  };
  provider.script.push(step);
  await enter("Build it.", /Built\./);
  const live = lines();
  assert.equal(live.length, 1);

  restart();
  await shows(/Built\.[^]*pleat: 1 thread/);
  assert.deepEqual(lines(), live);
});

test("the start screen names us after the package's folder", { skip }, async (t) => {
  const { screen, shows } = await terminal(t, { settings: { quietStartup: false } });
  await shows(/Extensions/);
  assert.equal(
    screen()
      .match(/Extensions\W+(.*)/)[1]
      .trim(),
    basename(PACKAGE),
  );
});
