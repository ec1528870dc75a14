// The real TUI, at 80 columns in tmux.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { basename } from "node:path";
import { test } from "node:test";
import { PACKAGE, PI_CLI } from "../rig/home.ts";
import { bash, call, fold, place, say, until } from "./kit.js";

const skip = spawnSync("tmux", ["-V"]).status !== 0 && "tmux is not installed";

async function startTui(t, options) {
  const { home, provider, cleanups } = await place(t, options);
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", `${home.root}/tmux`, ...args], { encoding: "utf8", env: home.env });
  const screen = (...range) => tmux("capture-pane", "-p", ...range);
  const shows = (pattern) => until(() => pattern.test(screen())).catch(() => assert.match(screen(), pattern));
  const press = (key, pattern) => (tmux("send-keys", key), shows(pattern));
  async function enter(text, pattern) {
    tmux("send-keys", "-l", text);
    await shows(new RegExp(text.replace(/^\//, "")));
    await press("Enter", pattern);
  }
  tmux("new-session", "-d", "-x", "80", "-y", "50", "-c", home.cwd, process.execPath, PI_CLI, "-e", PACKAGE);
  cleanups.push(() => tmux("kill-server"));
  await shows(/main • /);
  function restart() {
    tmux("clear-history");
    tmux("respawn-pane", "-k", "-c", home.cwd, process.execPath, PI_CLI, "-e", PACKAGE, "--continue");
    assert.equal(screen("-S", "-").trim(), "");
  }
  return { provider, screen, shows, press, enter, restart };
}

test("folds, forks and the archive on screen, with no stamp in sight", { skip }, async (t) => {
  const { provider, screen, shows, press, enter } = await startTui(t);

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

  await enter("/episodes", /In the window: .*\n ░+█[^]*Saved so far[^]*→ fk-/);
  await enter("zebra", /ep-.{8} t2 bash: zebra/);
  await press("Escape", /Search: zebra/);
  await press("Escape", /Forked\./);

  await enter("/reload", /Reloaded/);
  await shows(/Build it\.[^]*▸ bash echo[^]*▸ ep-[^]*Fork it\./);
  assert.doesNotMatch(screen(), /\[t\d+\]|internal fault/);
  await enter("/fork", /Fork from/);
  await press("Enter", /─\n ?Fork it\. *\n─/);
});

test("an auto-fold has one line, also after a restart", { skip }, async (t) => {
  const { provider, screen, shows, enter, restart } = await startTui(t);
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
  const { screen, shows } = await startTui(t, { settings: { quietStartup: false } });
  await shows(/Extensions/);
  assert.equal(
    screen()
      .match(/Extensions\W+(.*)/)[1]
      .trim(),
    basename(PACKAGE),
  );
});
