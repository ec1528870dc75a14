// pi's summariser reads what is prepared for it, so what folds took from that is put back in place.

import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Guest } from "./guest.ts";
import { applyPatches, toKey } from "./patches.ts";

export function aidSummaries(pi: ExtensionAPI, guest: Guest): void {
  pi.on("session_before_compact", ({ preparation }) => {
    const { messagesToSummarize, turnPrefixMessages, fileOps } = preparation;
    const messages = [...messagesToSummarize, ...turnPrefixMessages];
    const aid = guest.call((root) => root.hooks.compactionAid(messages.map(toKey)));
    if (!aid) return;
    const patched = applyPatches(messages, aid.patches);
    // A split turn begins with a prompt, which no patch replaces.
    const split = turnPrefixMessages[0] ? patched.indexOf(turnPrefixMessages[0]) : patched.length;
    preparation.messagesToSummarize = patched.slice(0, Math.max(0, split));
    preparation.turnPrefixMessages = patched.slice(Math.max(0, split));
    for (const path of aid.readFiles) fileOps.read.add(path);
    for (const path of aid.modifiedFiles) fileOps.edited.add(path);
  });

  pi.on("session_before_tree", ({ preparation: { userWantsSummary, entriesToSummarize } }) => {
    if (!userWantsSummary || entriesToSummarize.length === 0) return;
    for (const { tag, val } of guest.call((root) => root.hooks.branchSummaryEdits()) ?? []) {
      if (tag !== "edit" || val[1] === undefined) continue;
      const edit = { type: "context_edit", targetId: val[0], replacement: { content: JSON.parse(val[1]) } };
      entriesToSummarize.push(edit as SessionEntry);
    }
  });
}
