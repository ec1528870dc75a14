// Sessions that 0.1.0 broke run again once the package opens them, and after that in plain pi too.
// The fixtures were written by 0.1.0 itself. Never regenerate them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { kindOf, textIn } from "../rig/conversation.ts";
import { PACKAGE } from "../rig/home.ts";
import { SERVICES } from "../rig/services.ts";
import { textOf, world } from "./kit.js";
import { CODEMODE, converse, noisy, removePackage } from "./strict.js";

const mistral = { options: { service: SERVICES.mistral }, fault: /'user' after role 'tool'/ };
const template = { options: { service: SERVICES.template }, fault: /must alternate/ };

/** Those named `refused` end with the request that the provider refused. The others end with an answer. */
const FIXTURES = {
  "mistral-auto-fold": mistral,
  "mistral-refused": mistral,
  "template-auto-fold": template,
  "template-fold": template,
  "template-reminder": template,
  "template-refused": template,
  codemode: { options: { service: SERVICES.openai, ...CODEMODE }, fault: /requires argument "code"/ },
  "claude-thinking": { options: { service: SERVICES.claude } },
};

async function open(t, name, options) {
  const w = await world(t, options);
  const stored = readFileSync(join(PACKAGE, "tests/fixtures/format-1-broken", `${name}.jsonl`), "utf8");
  const original = stored.replace('"cwd":"/project"', `"cwd":${JSON.stringify(w.home.cwd)}`);
  await w.restart({ file: w.home.write("../session.jsonl", original) });
  const answers = original
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).message)
    .filter((message) => message?.stopReason === "stop")
    .map((message) => textOf(message).trim());
  return { w, original, answers };
}

const answersInView = (w) => w.provider.last.messages.filter((message) => kindOf(message) === "answer").map(textIn);

for (const [name, { options, fault }] of Object.entries(FIXTURES)) {
  test(`${name}: as 0.1.0 left it, it is broken in plain pi`, async (t) => {
    const { w, answers } = await open(t, name, { ...options, without: true });
    w.provider.dropsUnboundThinking = true;
    const goOn = converse(w, "Are you there?", "I am here.");
    if (fault) return assert.rejects(goOn, ({ actual }) => fault.test(String(actual)));
    await goOn;
    assert.ok(answersInView(w).length < answers.length, "answers were erased");
  });

  test(`${name}: it runs again with its answers, and then in plain pi`, async (t) => {
    const { w, original, answers } = await open(t, name, options);
    await converse(w, "Are you there?", "I am here.");
    assert.deepEqual(answersInView(w), answers);

    await removePackage(w);
    await converse(w, "And without the package?", noisy("plain", 50), "It still runs.");
    assert.deepEqual(answersInView(w), [...answers, "I am here."]);
    assert.ok(readFileSync(w.file, "utf8").startsWith(original), "its old lines are unchanged");
  });
}
