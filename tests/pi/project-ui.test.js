// `/episodes` over all of a project's sessions.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { link, sessionFile } from "../../bench/generate.ts";
import { bash, say, world } from "./kit.js";
import { skip, terminal } from "./terminal.js";

/** Noon, local time. */
const timestamp = new Date(2026, 2, 14, 12).toISOString();

const NOTHING = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
/** What pi needs of an answer to draw it. */
const ANSWERED = { stopReason: "stop", usage: { ...NOTHING, totalTokens: 0, cost: { ...NOTHING, total: 0 } } };

/** A session that plain pi recorded. */
function record(folder, cwd, name, text) {
  const message = (role, said) => ({
    type: "message",
    timestamp,
    message: { role, content: [{ type: "text", text: said }], ...(role === "assistant" && ANSWERED) },
  });
  const entries = [{ type: "session_info", name }, message("user", `Plan the ${name}.`), message("assistant", text)];
  const file = join(folder, `${name}.jsonl`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, sessionFile(link(entries), cwd).replace('"generated"', JSON.stringify(name)));
  return file;
}

test("/episodes --project prints hits with their sessions, and names what it skipped", async (t) => {
  const w = await world(t);
  await w.prompt("Go.");
  const folder = dirname(w.file);
  record(folder, w.home.cwd, "storage", "We chose walrus.");
  record(folder, "/another/project", "foreign", "They chose walrus too.");
  assert.doesNotMatch(await w.command("/episodes walrus"), /We chose/);
  assert.match(
    await w.command("/episodes --project walrus"),
    /^\S+ t\d+ \w+: We chose walrus\.\n {2}2026-03-14 storage\n {2}> Plan the storage\.$/,
  );

  writeFileSync(join(folder, "broken.jsonl"), "not a session\n");
  assert.match(await w.command("/episodes --project walrus"), /We chose walrus[^]*broken\.jsonl/);
  assert.match(await w.command("/episodes --project zeppelin"), /^No session[^]*broken\.jsonl/);
  assert.match(await w.command("/episodes --project"), /--project QUERY/);
  const offered = w.session.extensionRunner.getCommand("episodes").getArgumentCompletions("--p");
  assert.deepEqual(
    offered.map(({ value }) => value),
    ["--project"],
  );
});

test("search the project at 60 columns: open a hit, quote it, and resume its session", { skip }, async (t) => {
  function args(home) {
    const folder = join(home.root, "sessions");
    const filler = Array.from({ length: 80 }, (_, n) => `step ${n}`).join("\n");
    record(folder, home.cwd, "storage", `${filler}\nWe chose walrus.\n${filler}\nThat settles it.`);
    for (const name of ["broken-a", "broken-b"]) writeFileSync(join(folder, `${name}.jsonl`), "not a session\n");
    return ["--session-dir", folder];
  }
  const { provider, screen, press, type, enter } = await terminal(t, { columns: 60, rows: 24, args });
  provider.script.push(bash("echo nar''whal"), say("Seen."));
  await enter("Look.", /Seen\./);

  await enter("/episodes --project narwhal", /→ t2 bash +narwhal\n +\d{4}-\d\d-\d\d Look\./);
  await press("C-r", /That is this session/);

  await enter("/episodes walrus", /In the whole session[^]*ctrl\+s all sessions/);
  assert.doesNotMatch(screen(), /We chose/);
  await press(
    "C-s",
    /We chose walrus\.\n +2026-03-14 storage\n +> Plan the storage\.\n[^]*1 more[^]*ctrl\+r resume · esc/,
  );
  await press("Tab", /Not searched(?=[^]*broken-a)(?=[^]*broken-b)/);
  await press("Escape", /Search: walrus/);
  await press("Enter", /step 79\n We chose walrus\.\n step 0\n/);
  await press("Escape", /Search: walrus/);
  await press("C-s", /^(?![^]*We chose)[^]*In the whole session/);
  await press("C-s", /We chose walrus/);
  await press(
    "C-t",
    /^(?![^]*── Episodes)[^]*From session "storage" \(2026-03-14, \S+\s+t\d+\):\s+> We chose walrus\./,
  );

  await press("C-c", /^(?![^]*From session)/);
  await enter("/episodes --project", /In all of this project's sessions/);
  await type("walrus", /We chose walrus/);
  await press("C-r", /That settles it\.[^]*Resumed session/);
});
