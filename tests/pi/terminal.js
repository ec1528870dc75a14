// The real TUI in tmux, to type into and to read.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { PACKAGE, PI_CLI } from "../rig/home.ts";
import { place, until } from "./kit.js";

export const skip = spawnSync("tmux", ["-V"]).status !== 0 && "tmux is not installed";

/** `args` gives pi's arguments for the test's home. */
export async function terminal(t, { columns = 80, rows = 50, args = () => [], ...options } = {}) {
  const { home, provider, cleanups } = await place(t, options);
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-S", `${home.root}/tmux`, ...words], { encoding: "utf8", env: home.env });
  const screen = (...range) => tmux("capture-pane", "-p", ...range);
  const shows = (pattern) => until(() => pattern.test(screen())).catch(() => assert.match(screen(), pattern));
  const press = (key, pattern) => (tmux("send-keys", key), shows(pattern));
  const type = (text, pattern) => (tmux("send-keys", "-l", text), shows(pattern));
  async function enter(text, pattern) {
    await type(text, new RegExp(text.replace(/^\//, "")));
    await press("Enter", pattern);
  }
  const pi = [process.execPath, PI_CLI, "-e", PACKAGE, ...args(home)];
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", home.cwd, ...pi);
  cleanups.push(() => tmux("kill-server"));
  await shows(/main • /);
  function restart() {
    tmux("clear-history");
    tmux("respawn-pane", "-k", "-c", home.cwd, ...pi, "--continue");
    assert.equal(screen("-S", "-").trim(), "");
  }
  return { provider, screen, shows, press, type, enter, restart };
}
