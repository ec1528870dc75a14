// Shows the guest each tool result as it arrives, while the files that it speaks of are as it saw them.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Guest } from "./guest.ts";
import { pack } from "./pack.ts";

/** Must be called before the handler that stamps is registered. */
export function showResults(pi: ExtensionAPI, guest: Guest): void {
  pi.on("message_end", ({ message }) => {
    if (message.role !== "toolResult" || message.isError) return;
    const text = (message.content ?? []).flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
    guest.call((root) => root.hooks.resultArrives(message.toolCallId, text, pack(message.nestedCalls?.calls ?? [])));
  });
}
