// Moves for a world whose provider is strict, where the first failed request should be what a test reports.

import assert from "node:assert/strict";
import { createCodemodeExtension } from "@earendil-works/pi-coding-agent";
import { bash, call, say, think } from "./kit.js";

/** Options for a world that has pi's `codemode` tool. */
export const CODEMODE = { extensions: [createCodemodeExtension()], settings: { defaultTools: ["+codemode"] } };

/** A command that prints about this many tokens. */
export const noisy = (name, tokens = 3000) =>
  bash(`yes '${name}: some ordinary line of build output' | head -c ${tokens * 3}`);

/** A script of over 400 bytes that prints about this many tokens. */
export const script = (name, tokens = 3000) =>
  call("codemode", {
    code: `${`// A step of ${name}, told at length.\n`.repeat(14)}return "${name} built\\n".repeat(${tokens / 5});`,
  });

export const autoFolds = (w) => w.branch().filter((entry) => entry.customType === "pi-pleat-auto-fold").length;

/** One run in which the model thinks before each move. The last move is its answer. */
export async function converse(w, prompt, ...moves) {
  const thoughtful = (move) => (request) => think("Thinking.", typeof move === "function" ? move(request) : move);
  w.provider.script.push(...moves.map((move) => thoughtful(typeof move === "string" ? say(move) : move)));
  await w.session.prompt(prompt);
  await w.session.waitForIdle();
  const unused = w.provider.script.splice(0);
  assert.deepEqual(w.provider.rejected.splice(0), [], `rejected after "${prompt}"`);
  assert.equal(w.session.messages.findLast(({ role }) => role === "assistant").errorMessage, undefined);
  assert.equal(unused.length, 0, `moves are left after "${prompt}"`);
}

/** Plain pi has another prompt, which voids all bound thinking whatever we did, so it gets the lenient API. */
export async function removePackage(w) {
  w.provider.dropsUnboundThinking = true;
  await w.restart({ without: true });
}
