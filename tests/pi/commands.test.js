import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runPi } from "../rig/cli.ts";
import { FREE, PACKAGE } from "../rig/home.ts";
import { bash, fold, handleIn, log, logs, place, run, say, until, world } from "./kit.js";

test("/fold asks the model, and the run ends on the fold", async (t) => {
  const w = await world(t);
  assert.match(await w.command("/fold"), /nothing new to fold/);
  await w.prompt("Go.", run("alpha"), run("bravo"));
  assert.match(await w.command("/fold t99"), /earliest stamp that works is t1/);
  w.provider.script.push(fold("t3"));
  assert.match(await w.command("/fold [T3]"), /Folded ep-.{8} t3 3 messages, ~\d+ tokens archived/);
  assert.match(w.seen, /asks you to fold from t3/);
  assert.equal(w.branch().findLast((entry) => entry.message).message.toolName, "fold");
  await until(() => /^pleat: 1 thread/.test(w.screen.status));

  await w.prompt("Next.", run("charlie"), fold("t6"));
  assert.doesNotMatch(w.seen, /bravo|charlie/);
});

test("/episodes in plain text: the window, the savings, a search and a thread", async (t) => {
  const w = await world(t);
  await w.prompt(
    "Go.",
    run(`\x1b[2Jneedle\x07\n${log("big", 15_000)}`),
    fold("t2", "\x1b[31mThe title.\nMore."),
    ...logs("after", 20, 20),
  );
  const text = await w.command("/episodes");
  assert.match(
    text,
    /^In the window: ~\d\.\dk of 200k tokens \(\d\.\d%\)\n {2}system .*\n {2}prompt .*\n {2}answer .*\n {2}call .*\n {2}result .*\n {2}record .*\n {2}fold note /,
  );
  assert.match(
    text,
    /Saved so far, net: ~27\dk input tokens, about \$0\.08\n\d\d:\d\d Go\.\n {2}ep-.{8} t2 2 messages, ~15k tokens: The title\.$/,
  );
  assert.ok(text.split("\n").every((line) => line.length <= 80));
  assert.match(await w.command("/episodes needle"), /t2 run: needle\n/);
  assert.match(await w.command(`/episodes ${handleIn(w.seen)}`), /--- t2 run result ---\nneedle\n/);
  assert.doesNotMatch(w.notices.map((notice) => notice.text).join(), /[^\P{Cc}\n]/u);
});

test("/episodes searches what is in view, opens a turn, and names what it does not know", async (t) => {
  const w = await world(t);
  await w.prompt("Find the walrus.", run("a narwhal"));
  assert.equal(await w.command("/episodes walrus"), "t1 user: Find the walrus.\n");
  assert.match(await w.command("/episodes t2"), /--- t2 run result ---\na narwhal\n/);
  assert.match(await w.command("/episodes t200"), /t200.*t1.*t2/);
  assert.match(await w.command("/episodes ep-00000000"), /ep-00000000/);
  assert.equal(w.warnings().length, 2);
  assert.match(await w.command("/episodes --notes"), /^No notes/);
});

test("after an auto-fold the context lists its record, and the window has no notes", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", ...logs("work", 30));
  const text = await w.command("/episodes");
  assert.match(text, /\n {2}record /);
  assert.doesNotMatch(text, /\n {2}(fold )?note/);
  assert.ok(text.includes(`(${w.session.getContextUsage().percent.toFixed(1)}%)`));
  assert.match(await w.command("/episodes --context"), /^system ~.*\nt1 prompt ~\d+ Go\.\n[^]*record ~\S+ \[pleat:/);
});

test("without a screen the pickers are lists, and arguments complete", async (t) => {
  const w = await world(t);
  const complete = (name, prefix) =>
    w.session.extensionRunner
      .getCommand(name)
      .getArgumentCompletions(prefix)
      .map(({ value }) => value);
  assert.equal(await w.command("/unpin"), "Nothing is pinned.");
  await w.prompt("First.", run("alpha"), fold("t2"));
  const older = handleIn(w.seen);
  await w.prompt("Second.", run("bravo"), fold("t5"));
  const newer = handleIn(w.seen);
  assert.match(await w.command("/unfold"), new RegExp(`Second\\.\n  ${newer} [^]*First\\.\n  ${older} `));
  assert.deepEqual(complete("unfold", ""), [newer, older, "all"]);
  assert.match(await w.command("/pin"), /\nt1 prompt ~\d+ First\.\n.*\/pin t13$/);
  await w.command("/pin t1");
  assert.match(await w.command("/unpin"), /^t1 prompt \(pinned\)/);
  assert.deepEqual(complete("unpin", ""), ["t1"]);
  assert.deepEqual(complete("autofold", "of"), ["off"]);
  assert.deepEqual(complete("context-management", ""), ["on", "off"]);
  assert.deepEqual(complete("episodes", "--n"), ["--notes"]);
});

test("/episodes --notes prints rollover's notes", async (t) => {
  const w = await world(t);
  assert.match(await w.command("/context-management on"), /full window is replaced by a fresh one/);
  await w.use("context_management_update_notes", { note: "plan", action: "write", content: "First this.\nThen that." });
  assert.equal(await w.command("/episodes --notes"), "--- plan ---\nFirst this.\nThen that.\n");
});

test("savings are net of our own prompt, and only tokens on a free model", async (t) => {
  const w = await world(t, { model: FREE });
  await w.prompt("Hi.");
  assert.match(await w.command("/episodes"), /net: ~-1\.1k input tokens\n/);
});

test("print mode prints a command's answer", async (t) => {
  const { home, provider } = await place(t);
  provider.script.push(say("Hello."), say("Again."), fold("t1"));
  const { status, stdout } = await runPi(home, ["-e", PACKAGE, "-p", "Hi.", "More.", "/fold", "/episodes"]);
  assert.equal(status, 0);
  assert.match(stdout, /^Asked the agent to fold\.\nIn the window: [^]*\n {2}ep-.{8} t1-t2 /);
});

test("a wrong setting gets one warning that names it, and the default", async (t) => {
  const w = await world(t, {
    settings: { episodes: { autoFold: "false", forkTimeoutMs: -1, autofold: false, openReminder: false } },
  });
  await w.prompt("Go.", ...logs("work", 30));
  await w.prompt("Again.");
  assert.deepEqual(
    w.warnings().map((text) => text.replace(/ The settings are.*/, "")),
    [
      'pi-pleat: episodes.autoFold is "false", but must be true or false. Using the default, true.',
      "pi-pleat: episodes.forkTimeoutMs is -1, but must be a whole number from 1 to 2147483647. Using the default, 1800000.",
      "pi-pleat: episodes.autofold is not a setting, and is ignored.",
    ],
  );
  assert.ok(handleIn(w.seen, "af"));
});

test("settings saved with a byte-order mark and CRLF work", async (t) => {
  const resave = (home) => {
    const settings = JSON.parse(readFileSync(`${home.agent}/settings.json`, "utf8"));
    home.write("../agent/settings.json", `\ufeff${JSON.stringify(settings, null, "\t").replaceAll("\n", "\r\n")}`);
  };
  const w = await world(t, { settings: { episodes: { autoFold: false } }, before: resave });
  assert.match(await w.command("/autofold"), /off in settings/);
});

test("/context-management takes only on and off", async (t) => {
  const w = await world(t);
  for (const word of ["constructor", "__proto__", "maybe"])
    assert.equal(await w.command(`/context-management ${word}`), "Use /context-management, or add on or off.");
});

test("a setting in the wrong place gets a warning with the right key, and other people's keys get none", async (t) => {
  const off = { autoFold: false };
  const blocks = { Episodes: off, pleat: off, "pi-pleat": off, episode: off, "episodes.unheardOf": 1 };
  const keys = { "episodes.autoFold": false, autoFold: false, AUTO_FOLD: false, "pleat.autofold": false };
  const others = { theme: "dark", editor: off, episodesPerPage: 3, pleated: true, autoFolder: "x" };
  const w = await world(t, { settings: { ...blocks, ...keys, ...others } });
  await w.prompt("Go.");
  assert.deepEqual(
    w.warnings().map((text) => text.match(/"(.*?)".* The key is ([\w.]+),/).slice(1)),
    [
      ...Object.keys(blocks).map((key) => [key, "episodes"]),
      ...Object.keys(keys).map((key) => [key, "episodes.autoFold"]),
    ],
  );
});

test("spaces around a tool's name in the settings do not count", async (t) => {
  const w = await world(t, { settings: { episodes: { autoFoldKeepTools: [" bash "] } } });
  await w.prompt("Go.", bash("seq 7000 7300"), ...logs("work", 30));
  assert.ok(handleIn(w.seen, "af"));
  assert.match(w.seen, /7149\n7150\n7151/);
});
