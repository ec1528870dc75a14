// The conversation interface as an embedder gets it: from the tarball with no pi, and under wasmtime.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { root } from "../../scripts/commands.js";

const project = mkdtempSync(join(tmpdir(), "pleat-embedder-"));
const sh = (program, args, cwd = project) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
const required = createRequire(join(project, "package.json"));

before(() => {
  sh("npm", ["pack", "--pack-destination", project], root);
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module" }));
  sh("npm", ["install", "--offline", "--no-audit", `./${tarball}`]);
  cpSync(join(project, "node_modules/pi-pleat/examples/agent.js"), join(project, "agent.js"));
});
after(() => rmSync(project, { recursive: true, force: true }));

function checkStory(output) {
  assert.match(output, /^fold: .*ep-.{8}[^]*^\(.*af-.{8}[^]*^Restored .* records[^]*^recall: /m);
  assert.match(output, /^recall: af-.{8} t\d+ sensor_log: day4 probe123 reads 251 kelvin$/m);
  const [, afterMonth] = [...output.matchAll(/^(\d+) messages in view/gm)].map((match) => Number(match[1]));
  assert.ok(afterMonth < 2 * 28, output);
}

test("the Rust example folds, auto-folds, restores and recalls", () => {
  checkStory(sh(join(root, "target/debug/examples/agent"), [], root));
});

test("the JavaScript example does the same from the tarball, which installs no pi", () => {
  const installed = readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith("."));
  assert.deepEqual(installed, ["pi-pleat"]);
  checkStory(sh(process.execPath, ["agent.js"]));
});

test("the installed types accept the example, and refuse a wrong option", () => {
  const options = ["--noEmit", "--strict", "--allowJs", "--checkJs", "--module", "nodenext", "--target", "esnext"];
  const check = (file) => sh(join(root, "node_modules/.bin/tsc"), [...options, file]);
  check("agent.js");
  const wrong = `import { load } from "pi-pleat/conversation"; new (load().Conversation)({ window: 1, thinking: "deep" });`;
  writeFileSync(join(project, "wrong.ts"), wrong);
  assert.throws(() => check("wrong.ts"), { stdout: /"deep"/ });
});

test("a refusal is typed, and the conversation goes on", () => {
  const { Conversation } = required("pi-pleat/conversation").load();
  const options = { window: 200_000, thinking: "bound" };
  const conversation = new Conversation(options);
  const content = [{ tag: "image", val: { mediaType: "image/png", data: "AAAA" } }];
  conversation.push({ tag: "user", val: content });

  const orphan = { tag: "tool-result", val: { callId: "a", content, isError: false } };
  assert.throws(() => conversation.push(orphan), { reason: { tag: "no-such-call", val: "a" } });
  const records = [...conversation.takeRecords(), "torn"];
  assert.throws(() => Conversation.restore(options, records), { reason: { tag: "damaged-record", val: 1 } });
  assert.deepEqual(conversation.request().messages[0].val[0], content[0]);
});

test("the component and its WIT can still be resolved by path", () => {
  for (const file of ["dist/pleat.wasm", "wit/conversation.wit", "package.json"])
    assert.ok(required.resolve(`pi-pleat/${file}`).endsWith(file));
});
