// The usual published baseline: every tool result but the last ten is blanked.

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const KEPT_RESULTS = 10;

export function blankOldResults(pi: ExtensionAPI): void {
  pi.on("context_with_system", ({ messages }) => {
    const results = messages.filter((message) => message.role === "toolResult");
    for (const result of results.slice(0, -KEPT_RESULTS)) result.content = [{ type: "text", text: "[output omitted]" }];
    return { messages };
  });
}
