// What a release stored must open whole in every later one. Never regenerate a released fixture.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PACKAGE } from "../rig/home.ts";
import { world } from "./kit.js";

const FORMAT_1 = join(PACKAGE, "tests/fixtures/format-1");
const FOUND = {
  compacted: "cp",
  folded: "ep",
  auto: "af",
  forked: "fk",
  crashed: "fk",
  windowed: "cw",
  unfolded: "cw",
};

function checkFound(text) {
  for (const [what, kind] of Object.entries(FOUND))
    assert.match(text, new RegExp(`^${kind}-.{8} t\\d+ \\w+: ${what}-zebra$`, "m"));
}

test("format 1 opens whole in pi, and its lines stay as they are", async (t) => {
  const w = await world(t, { before: (home) => cpSync(FORMAT_1, home.agent, { recursive: true }) });
  const file = join(w.home.agent, "session.jsonl");
  await w.restart({ file, rewrite: ([header, ...rest]) => [header.replace("/project", w.home.cwd), ...rest] });
  const before = readFileSync(file, "utf8");
  checkFound(await w.use("recall", { query: "zebra" }));
  assert.match(
    await w.use("context_management_recall_context", { source: "notes", action: "read", id: "plan" }),
    /noted-zebra/,
  );
  assert.match(await w.command("/episodes"), /ep-.{8} t8 unfolded/);
  assert.match(await w.command("/autofold"), /paused/);
  assert.ok(readFileSync(file, "utf8").startsWith(before));
});

test("the embedding example opens it with no pi, also as Windows saves it", async (t) => {
  const search = (file) =>
    execFileSync(join(PACKAGE, "target/debug/examples/search_session"), [file, "zebra"], {
      cwd: PACKAGE,
      encoding: "utf8",
      stdio: "pipe",
    });
  const output = search(join(FORMAT_1, "session.jsonl"));
  assert.match(output, /^af-.{8} t\d+-t\d+ \d+ messages/m);
  checkFound(output);

  const { home } = await world(t, { before: (home) => cpSync(FORMAT_1, home.cwd, { recursive: true }) });
  const text = readFileSync(join(FORMAT_1, "session.jsonl"), "utf8");
  assert.equal(search(home.write("session.jsonl", `\ufeff${text.replaceAll("\n", "\r\n")}{"torn`)), output);
  assert.throws(() => search(home.write("notes.txt", "hello")), /not a pi session/);
});

test("with the package removed, the session runs in plain pi", async (t) => {
  const w = await world(t, { without: true, before: (home) => cpSync(FORMAT_1, home.agent, { recursive: true }) });
  await w.restart({ file: join(w.home.agent, "session.jsonl") });
  await w.prompt("Hello?");
  assert.match(w.seen, /noted-zebra[^]*Hello\?$/);
});

test("format 2 opens whole, with the package and without", async (t) => {
  const folder = join(PACKAGE, "tests/fixtures/format-2");
  for (const without of [false, true]) {
    // The cache is cold, so a new fold would replace the stored one.
    const settings = { episodes: { autoFold: false } };
    const w = await world(t, { without, settings, before: (home) => cpSync(folder, home.agent, { recursive: true }) });
    const file = join(w.home.agent, "session.jsonl");
    await w.restart({ file, rewrite: ([header, ...rest]) => [header.replace("/project", w.home.cwd), ...rest] });
    const before = readFileSync(file, "utf8");
    await w.prompt("Hello?");
    assert.match(
      w.seen,
      /noted-zebra[^]*kept-answer-zebra[^]*open-zebra[^]*a record[^]*written_zebra[^]*finding-zebra/,
    );
    assert.doesNotMatch(w.seen, /(windowed|folded|forked|auto)-zebra/);
    if (without) continue;
    const found = await w.use("recall", { query: "zebra" });
    for (const what of ["windowed", "folded", "forked", "auto"])
      assert.match(found, new RegExp(`^${FOUND[what]}-.{8} t\\d+ run: ${what}-zebra$`, "m"));
    assert.ok(readFileSync(file, "utf8").startsWith(before));
  }
});
