import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "../wit.ts";
import { fallible } from "./errors.ts";
import type { Rows } from "./rows.ts";

const DELIVERIES = {
  "with-prompt": { deliverAs: "nextTurn" },
  "next-request": { deliverAs: "steer" },
  quietly: { triggerTurn: false },
  "start-run": { triggerTurn: true, deliverAs: "followUp" },
} as const;

/** `onCompacting` gets a promise of the end of each compaction that the guest starts. */
export function sessionPort(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  rows: Rows,
  onCompacting: (ended: Promise<unknown>) => void,
): typeof Session {
  return {
    leaf: rows.leaf,
    size: rows.size,
    read: rows.read,
    append: fallible((customType, data) => pi.appendEntry(customType, JSON.parse(data))),
    send({ customType, text, details }, delivery) {
      const send = (): void =>
        pi.sendMessage(
          { customType, content: text, display: false, details: JSON.parse(details) },
          DELIVERIES[delivery],
        );
      // Starting a run fires our hooks, which must not enter the guest while it is still in this call.
      if (delivery === "start-run") queueMicrotask(send);
      else send();
    },
    compact() {
      onCompacting(new Promise((end) => queueMicrotask(() => ctx.compact({ onComplete: end, onError: end }))));
    },
  };
}
