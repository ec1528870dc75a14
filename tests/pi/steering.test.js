// Pins, /unfold all, and the size at which auto-fold starts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { autoFolds, call, fold, log, logs, run, untilFolded, world } from "./kit.js";
import { removePackage } from "./strict.js";

const whole = (w, name) => w.seen.includes(log(name, 600));

test("a pin holds through auto-folds, a fold and a restart, and an unpin lets go", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run(log("wanted", 600)), run(log("other", 600)));
  assert.match(await w.command("/pin [T2]"), /Pinned t2/);
  await w.prompt("More.", untilFolded(w));
  assert.deepEqual([whole(w, "wanted"), whole(w, "other")], [true, false]);
  await w.restart();
  await w.prompt("Fold.", fold("t1"));
  assert.ok(whole(w, "wanted"));
  assert.match(w.seen, /Pinned by the user, and still in view: t2/);
  await w.command("/unpin 2");
  await w.prompt("And now?");
  assert.ok(!whole(w, "wanted"));
});

test("a pin brings an archived result back, and follows the branch", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run(log("wanted", 600)), untilFolded(w));
  const beforePin = w.branch().at(-1).id;
  await w.command("/pin t2");
  await w.prompt("Look.");
  assert.ok(whole(w, "wanted"));
  await w.session.navigateTree(beforePin);
  await w.prompt("Look again.");
  assert.ok(!whole(w, "wanted"));
});

test("a pin crosses a rollover, and one made after it is quoted once", async (t) => {
  const w = await world(t, { rollover: true });
  await w.prompt("Go.", run(log("early", 600)), run(log("late", 600)));
  await w.command("/pin t2");
  await w.prompt("Roll.", call("context_management_start_new_context", {}));
  assert.deepEqual([whole(w, "early"), whole(w, "late")], [true, false]);
  await w.command("/pin t3");
  await w.prompt("Look.", run("one"), run("two"));
  assert.equal(w.seen.split("The user has pinned t3").length, 2);
  assert.ok(whole(w, "late"));
});

test("after /unfold all and one reply, plain pi sends all the work and no record", async (t) => {
  const w = await world(t);
  await w.prompt("Go.", run(log("first", 600)), fold("t2"), run(log("second", 600)), untilFolded(w));
  assert.match(await w.command("/unfold all"), /paused auto-fold/);
  await w.prompt("Goodbye.");
  await removePackage(w);
  await w.prompt("Still there?");
  assert.ok(whole(w, "first") && whole(w, "second"));
  assert.doesNotMatch(w.seen, /a record, not a request|shortened to passages|\[pleat: archived/);
});

test("nothing is auto-folded below autoFoldStartTokens", async (t) => {
  const w = await world(t, { settings: { episodes: { autoFoldStartTokens: 90_000 } } });
  await w.prompt("Go.", ...logs("early", 35));
  assert.equal(autoFolds(w).length, 0);
  await w.prompt("Go on.", ...logs("late", 12));
  assert.equal(autoFolds(w).length, 1);
});
