// `pi-pleat search` and `show`, and `recall` across sessions.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { PACKAGE } from "../rig/home.ts";
import { fold, handleIn, place, run, world } from "../pi/kit.js";

const MAIN = join(PACKAGE, "cli/main.js");

function pleat(home, args, env = {}) {
  const options = { cwd: home.cwd, encoding: "utf8", env: { PI_CODING_AGENT_DIR: home.agent, ...env } };
  return spawnSync(process.execPath, [MAIN, ...args], options);
}

const user = (content) => ({ type: "message", message: { role: "user", content } });
const reply = (text) => ({ type: "message", message: { role: "assistant", content: [{ type: "text", text }] } });
const shell = (output, excludeFromContext) => ({
  type: "message",
  message: { role: "bashExecution", command: "env", output, excludeFromContext },
});

/** Entries follow each other unless they name a parent. Their ids are `id` and their number. */
function session(id, cwd, entries, entryId = id) {
  const linked = entries.map((entry, at) => ({
    id: `${entryId}${at}`,
    parentId: at ? `${entryId}${at - 1}` : null,
    timestamp: "2026-03-04T05:06:07.000Z",
    ...entry,
  }));
  return [{ type: "session", version: 3, id, cwd }, ...linked].map((line) => `${JSON.stringify(line)}\n`).join("");
}

test("search gives file, stamp and line with grep's exit codes, however the file was saved", async (t) => {
  const { home } = await place(t);
  const text = session("a", "/app", [
    user("Hello."),
    reply("Hi."),
    user("Which port?"),
    reply("Let me see.\nThe zebra port is 8123."),
  ]);
  for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
    const file = home.write("a.jsonl", saved);
    const { status, stdout } = pleat(home, ["search", "8123 zebra", "a.jsonl"]);
    assert.deepEqual([status, stdout], [0, "a.jsonl:t2:2: assistant: The zebra port is 8123.\n"]);
    assert.match(pleat(home, ["show", "a.jsonl", "[T2]"]).stdout, /Which port\?[^]*8123/);
    assert.equal(readFileSync(file, "utf8"), saved);
  }
  assert.equal(pleat(home, ["search", "giraffe", "a.jsonl"]).status, 1);
  assert.equal(JSON.parse(pleat(home, ["search", "--json", "-E", "81\\d+", "."]).stdout).prompt, "Which port?");
  home.write("notes.txt", "zebra");
  for (const [args, cause] of [
    [["search", "zebra", "gone"], /gone: there is no such file/],
    [["search", "zebra", "notes.txt"], /notes\.txt was skipped: it is not a pi session/],
    [["search", "-E", "(", "a.jsonl"], /regex|regular/i],
    [["show", "a.jsonl", "t9"], /t9/],
    [["show", "notes.txt"], /not a pi session/],
    [["frobnicate"], /no command "frobnicate"/],
  ]) {
    const { status, stderr } = pleat(home, args);
    assert.equal(status, 2, args.join(" "));
    assert.match(stderr, cause);
  }
});

test("it finds only what a model was shown, in this project, once, and names what it skipped", async (t) => {
  const { home } = await place(t);
  const masked = { type: "context_edit", targetId: "a3", replacement: { content: "a masked zebra" } };
  const entries = [
    user("Go."),
    shell("private zebra", true),
    shell("public zebra"),
    user("an unmasked zebra"),
    masked,
    reply("Done."),
  ];
  home.write("all/a.jsonl", session("a", home.cwd, entries));
  home.write("all/clone.jsonl", `${session("b", home.cwd, entries, "a")}not json\n{"type":"mess`);
  home.write("all/foreign.jsonl", session("c", `${home.cwd}-other`, [user("foreign zebra")]));
  home.write(
    "all/old.jsonl",
    [{ type: "session", cwd: home.cwd }, user("ancient zebra")].map((line) => JSON.stringify(line)).join("\n"),
  );
  const { stdout, stderr } = pleat(home, ["search", "--json", "zebra"], { PI_CODING_AGENT_SESSION_DIR: "all" });
  const excerpts = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).excerpt);
  assert.deepEqual(excerpts.toSorted(), ["a masked zebra", "ancient zebra", "public zebra"]);
  assert.match(stderr, /clone\.jsonl has damaged or unfinished lines, which were skipped: 8, 9\./);
});

test("a hit on a branch that was left has an address that reads it", async (t) => {
  const { home } = await place(t);
  home.write(
    "a.jsonl",
    session("a", "/app", [user("Go."), reply("Ok."), user("left zebra"), { ...user("kept"), parentId: "a1" }]),
  );
  const [, address] = pleat(home, ["search", "zebra", "a.jsonl"]).stdout.split(":");
  assert.match(pleat(home, ["show", "a.jsonl", address]).stdout, /left zebra/);
  assert.match(pleat(home, ["show", "a.jsonl", "t2"]).stdout, /kept/);
});

test("a closed pipe ends it quietly", async (t) => {
  const { home } = await place(t);
  home.write("a.jsonl", session("a", "/app", [user("zebra line\n".repeat(50_000))]));
  const script = '"$0" "$1" show a.jsonl | head -1';
  const { stdout, stderr } = spawnSync("sh", ["-c", script, process.execPath, MAIN], {
    cwd: home.cwd,
    encoding: "utf8",
  });
  assert.deepEqual([stdout, stderr], ["--- t1 user ---\n", ""]);
});

test("show prints a thread, and the context as the model last saw it", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run("folded zebra"), fold("t2", "The note."), "Done.");
  const context = pleat(w.home, ["show", w.file]).stdout;
  assert.match(context, /Go\.[^]*The note\.[^]*Done\./);
  assert.doesNotMatch(context, /folded zebra/);
  assert.match(pleat(w.home, ["show", w.file, handleIn(w.seen)]).stdout, /folded zebra/);
  assert.match(pleat(w.home, ["search", '"folded zebra"', w.file]).stdout, /:t2:1: run: folded zebra/);
});

test("recall reaches other sessions only with the setting, and follows them as they change", async (t) => {
  const without = await world(t);
  assert.match(await without.use("recall", { query: "zebra", handle: "ss-00000000" }), /episodes\.recallProject/);
  assert.doesNotMatch(JSON.stringify(without.provider.last.body.tools), /"scope"/);

  const w = await world(t, { settings: { episodes: { recallProject: true } } });
  await w.prompt("Hello.");
  const other = join(dirname(w.file), "other.jsonl");
  writeFileSync(other, session("a", w.home.cwd, [user("Which database?"), reply("We chose quokka.")]));
  const find = (query) => w.use("recall", { query, scope: "project" });
  const hits = await find("chose");
  assert.match(hits, /^ss-.{8} t1 2026-03-04 assistant: We chose quokka\.$/m);
  const handle = hits.match(/^(ss-.{8}) t1 2026/m)[1];
  assert.match(await w.use("recall", { handle, turn: "t1" }), /Which database\?[^]*We chose quokka/);
  appendFileSync(
    other,
    `${JSON.stringify({ id: "a2", parentId: "a1", timestamp: "2026-03-05", ...user("Then a wombat.") })}\n`,
  );
  assert.match(await find("wombat"), new RegExp(`^${handle} t2 2026-03-05 user`, "m"));
  rmSync(other);
  assert.doesNotMatch(await find("wombat"), new RegExp(`^${handle}`, "m"));
});
