// pi's events, each handed to the guest.

import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import { textBlock, toBlocks } from "./blocks.ts";
import type { Guest } from "./guest.ts";
import { pack } from "./pack.ts";
import type { Hooks } from "./wit.ts";

export function forwardEvents(pi: ExtensionAPI, guest: Guest): void {
  let stopAwaitingTurnEnd: (() => void) | undefined;
  let midRun = false;

  // A standing turn_end handler, even an empty one, stops pi's idle cache warming.
  function awaitTurnEnd(): void {
    stopAwaitingTurnEnd ??= pi.on("turn_end", (event, ctx) => {
      stopAwaitingTurnEnd?.();
      stopAwaitingTurnEnd = undefined;
      const aborted = event.outcome === "aborted" || ctx.signal?.aborted === true;
      const drafts = guest.call((root) => root.hooks.turnEnds(aborted)) ?? [];
      return { entries: [...drafts.map(toEntry), ...event.entries] };
    });
  }

  pi.on("session_start", (_event, ctx) => guest.open(ctx));
  pi.on("session_shutdown", () => guest.close());
  pi.on("session_tree", () => guest.branchChanged());

  pi.on("before_agent_start", (event) => {
    guest.prompt = event.systemPromptOptions;
    const section = guest.call((root) => root.hooks.runStarts(event.messageType === "user"));
    if (section) event.systemPromptOptions.sections.archive = section;
  });
  pi.on("agent_end", () => void (midRun = false));
  pi.on("agent_settled", () => guest.call((root) => root.hooks.runSettles()));

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") {
      midRun = true;
      const hasThinking = message.content.some((block) => block.type === "thinking");
      if (guest.call((root) => root.hooks.responseEnds(hasThinking))) awaitTurnEnd();
      const trimmed = withoutImitations(message, guest);
      return trimmed === message ? undefined : { message: trimmed };
    }
    if (message.role !== "user" && message.role !== "toolResult") return undefined;
    const content = toBlocks(message.content);
    const texts = content.map((block) => (block.type === "text" ? block.text : ""));
    const stamping = guest.call(({ hooks }) =>
      message.role === "user" ? hooks.markPrompt(texts[0] ?? "") : hooks.stamp(toArrival(message.toolCallId, texts)),
    );
    if (!stamping) return undefined;
    if (stamping.wantsTurnEnd) awaitTurnEnd();
    const kept = stamping.text === undefined ? content : content.with(0, textBlock(stamping.text));
    return {
      message: { ...message, content: [...kept, ...stamping.blocks.map(textBlock)], pleat: JSON.parse(stamping.mark) },
    };
  });

  pi.on("tool_call", async ({ toolCallId, toolName, input }, ctx) => {
    await guest.job((root, job) => root.hooks.toolStarts(job, toolCallId, toolName, pack(input)), ctx.signal);
  });
  pi.on("tool_result", async ({ toolCallId }, ctx) => {
    await guest.job((root, job) => root.hooks.toolEnds(job, toolCallId), ctx.signal);
  });

  pi.on("session_before_compact", ({ reason, preparation: { tokensBefore } }) => {
    const choice = guest.call((root) => root.hooks.compactionStarts(reason));
    if (choice?.tag !== "rollover") return choice?.tag === "cancel" ? { cancel: true } : undefined;
    return { compaction: { ...toCompaction(choice.val), tokensBefore } };
  });
  pi.on("session_compact", ({ willRetry }) => guest.call((root) => root.hooks.compacted(willRetry || midRun)));
  pi.on("session_compact_failed", () => guest.call((root) => root.hooks.compactionFailed()));
}

function toArrival(callId: string, texts: string[]): Hooks.Arrival {
  const textBytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  return { tag: "tool-result", val: { callId, textBytes } };
}

function withoutImitations(message: AssistantMessage, guest: Guest): AssistantMessage {
  const { content } = message;
  const last = content.findLast((block) => block.type === "text");
  const text = last && guest.call((root) => root.hooks.trimReply(last.text));
  if (!last || text === undefined) return message;
  if (text !== "") return { ...message, content: content.with(content.indexOf(last), { ...last, text }) };
  // Providers refuse an empty response, and reasoning that has lost the signed text after it.
  const rest = content.filter((block) => block !== last);
  const isNeeded =
    rest.every((block) => block.type === "thinking") ||
    (last.textSignature !== undefined && rest.some((block) => block.type === "thinking"));
  return isNeeded ? message : { ...message, content: rest };
}

/** pi takes a null `firstKeptEntryId` from a hook as it does in a draft, though its type says string. */
function toCompaction({ summary, details }: Hooks.Compaction): {
  summary: string;
  details: unknown;
  firstKeptEntryId: string;
} {
  const parsed = JSON.parse(details);
  return { summary, details: parsed, firstKeptEntryId: parsed.firstKeptEntryId ?? null };
}

function toEntry({ tag, val }: Hooks.Draft): SessionBoundaryDraft {
  if (tag === "custom") return { type: "custom", customType: val[0], data: JSON.parse(val[1]) };
  if (tag === "rollover") return { type: "compaction", ...toCompaction(val) };
  return {
    type: "context_edit",
    targetId: val[0],
    replacement: val[1] === undefined ? null : { content: JSON.parse(val[1]) },
  };
}
