// A projection that is extended is the one that pi would work out afresh.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { seeded } from "../../bench/generate.ts";
import { reuseProjections } from "../../host-js/projection.ts";

const { getBranch, buildSessionProjection } = SessionManager.prototype;
const user = (content) => ({ role: "user", content, timestamp: 0 });

test("after any entries and jumps, the branch and its projection are pi's own", () => {
  for (let seed = 1; seed <= 20; seed++) {
    const random = seeded(seed);
    const pick = (list) => list[random(list.length)];
    const log = SessionManager.inMemory();
    reuseProjections(log);
    const withMessage = (act) => {
      const target = pick(getBranch.call(log).filter((entry) => entry.type === "message"));
      if (target) act(target.id);
    };
    const additions = [
      () => log.appendMessage(user(`prompt ${random(100)}`)),
      () => log.appendMessage({ role: "assistant", content: [], provider: "p", model: `m${random(3)}`, timestamp: 0 }),
      () => log.appendCustomEntry("record", {}),
      () => log.appendCustomMessageEntry("cue", "text", false),
    ];
    const upheavals = [
      () => withMessage((id) => log.appendContextEdit(id, null)),
      () => withMessage((id) => log.appendContextEdit(id, { content: "shorter" })),
      () => withMessage((id) => log.appendCompaction("summary", id, 0)),
      () => withMessage((id) => log.branchWithSummary(id, "left behind")),
      () => withMessage((id) => log.createBranchedSession(id)),
      () => withMessage(() => log.branch(pick(log.getEntries()).id)),
      () => log.appendCompaction("rollover", null, 0),
      () => log.appendThinkingLevelChange(pick(["low", "high"])),
      () => log.appendModelChange("p", "chosen"),
      () => log.resetLeaf(),
    ];
    for (let step = 0; step < 150; step++) {
      pick(random(4) ? additions : upheavals)();
      if (random(3) === 0) continue;
      const [branch, projection] = [log.getBranch(), log.buildSessionProjection()];
      assert.deepEqual(branch, getBranch.call(log), `seed ${seed}`);
      assert.deepEqual(projection, buildSessionProjection.call(log), `seed ${seed}`);
      withMessage((id) => assert.deepEqual(log.getBranch(id), getBranch.call(log, id)));
      // What a caller does to its lists must not show in the next answer.
      for (const list of [branch, projection.entries, projection.messages]) list.length = 0;
    }
  }
});

test("pi is asked again only after an edit, or when its projection has a part that is new to us", () => {
  const log = SessionManager.inMemory();
  let asked = 0;
  let extra = {};
  const counting = () => {
    asked++;
    return { ...buildSessionProjection.call(log), ...extra };
  };
  log.buildSessionProjection = counting;
  const undo = reuseProjections(log);
  const askedInTenTurns = () => {
    asked = 0;
    for (let turn = 0; turn < 10; turn++) {
      log.appendMessage(user("more"));
      log.buildSessionProjection();
    }
    return asked;
  };
  assert.equal(askedInTenTurns(), 1);
  assert.equal(askedInTenTurns(), 0);
  log.appendContextEdit(log.getLeafId(), null);
  assert.equal(askedInTenTurns(), 1);
  extra = { unknown: 1 };
  log.appendContextEdit(log.getLeafId(), null);
  assert.equal(askedInTenTurns(), 10);

  undo();
  assert.equal(log.buildSessionProjection, counting);
  assert.equal(log.getBranch, getBranch);
});
