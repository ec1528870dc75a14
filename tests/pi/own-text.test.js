// The user's words are stored as typed, and the model's without what it made up.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { autoFolds, exchange, PIXEL, run, say, textOf, untilFolded, world } from "./kit.js";

const stored = (w, role) => w.branch().flatMap(({ message }) => (message?.role === role ? [textOf(message)] : []));

test("a prompt is stored as typed, and has one stamp in every request", async (t) => {
  const w = await world(t);
  await w.prompt("fix the cart", run("alpha"));
  const first = w.seen;
  await w.restart();
  w.provider.script.push(say("Seen."));
  await w.session.prompt("and this", { images: [{ type: "image", mimeType: "image/png", data: PIXEL }] });

  assert.ok(w.seen.startsWith(first));
  assert.deepEqual(w.seen.match(/\[t\d+\]/g), ["[t1]", "[t2]", "[t3]"]);
  assert.deepEqual(
    w.session.getUserMessagesForForking().map(({ text }) => text),
    ["fix the cart", "and this"],
  );
});

test("a prompt with a record keeps one stamp, before the record", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", untilFolded(w));
  assert.ok(autoFolds(w).length > 0);
  for (const { text } of w.provider.requests) assert.equal(text.match(/\[t1\]/g).length, 1);
  assert.match(w.seen, /Go\.\s+\[t1\]\s+\[pleat: a record/);
  assert.deepEqual(stored(w, "user"), ["Go."]);
});

test("a prompt that is nothing but its own stamp can be read back", async (t) => {
  const w = await world(t);
  await w.prompt("[t1]");
  assert.match(await w.use("recall", { turn: "t1" }), /user[^\n]*\n\[t1\]/);
});

test("a prompt stored with its stamp in the text gets no second one, even when sent again", async (t) => {
  const w = await world(t);
  await w.prompt("First.");
  const asOld = (line) => {
    const entry = JSON.parse(line);
    if (entry.message?.role !== "user") return line;
    entry.message.content.push({ type: "text", text: "\n\n[t1]" });
    entry.message.pleat = { v: 1, kind: "stamp", n: 1 };
    return `${JSON.stringify(entry)}\n`;
  };
  await w.restart({ rewrite: (lines) => lines.map(asOld) });
  await w.prompt("Second.");
  assert.deepEqual(w.seen.match(/\[t\d+\]/g), ["[t1]", "[t2]"]);

  const { editorText } = await w.session.navigateTree(w.branch().find(({ message }) => message?.role === "user").id);
  await w.prompt(editorText);
  assert.deepEqual(w.seen.match(/\[t\d+\]/g), ["[t1]"]);
  assert.deepEqual(stored(w, "user"), ["First."]);
});

test("a stamp or record that the model makes up is neither stored nor sent back", async (t) => {
  const w = await world(t);
  await exchange(w, "One.", "Fixed. [t2]");
  await exchange(w, "Two.", "好了。\n\n[pleat: invented [x]\nover two lines]\n[t77]\n");
  await exchange(w, "Three.", [...say("[t78]"), ...run("alpha")], "Ran.");
  assert.deepEqual(stored(w, "assistant"), ["Fixed.", "好了。", "", "Ran."]);
  assert.doesNotMatch(w.seen + readFileSync(w.file, "utf8"), /Fixed\. \[|invented|\[t7[78]\]/);
});

test("references, code and a reply with nothing else in it stay", async (t) => {
  const w = await world(t);
  const replies = [
    "Use times[t2]",
    "As you said in [t1]",
    "```\n[t9]\n```",
    "It said [pleat: x]",
    "Done\n[13]",
    "[t7]",
  ];
  for (const reply of replies) await exchange(w, "Go.", reply);
  assert.deepEqual(stored(w, "assistant"), replies);
});
