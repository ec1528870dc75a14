// A virtual model has no window or prices of its own. As in pi, those of the latest response stand for it.

import type { Api, AssistantMessage, Model, ModelThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

const VIRTUAL_API = "pi-virtual";

export interface Answering {
  model: Model<Api>;
  /** The thinking level that a router chose along with the model. */
  routedThinking?: ModelThinkingLevel | undefined;
}

/** The model that holds the session's cache. A virtual one stands for itself until the first response. */
export function answeringModel(ctx: ExtensionContext): Answering | undefined {
  const selected = ctx.model;
  if (!selected) return undefined;
  const response = selected.api === VIRTUAL_API ? latestResponse(ctx.sessionManager) : undefined;
  const routed = response && ctx.modelRegistry.find(response.provider, response.model);
  return routed ? { model: routed, routedThinking: response.thinkingLevel } : { model: selected };
}

function latestResponse(log: ExtensionContext["sessionManager"]): AssistantMessage | undefined {
  for (let entry = log.getLeafEntry(); entry; entry = entry.parentId ? log.getEntry(entry.parentId) : undefined) {
    if (entry.type !== "message" || entry.message.role !== "assistant") continue;
    if (entry.message.stopReason !== "error" && entry.message.stopReason !== "aborted") return entry.message;
  }
  return undefined;
}
