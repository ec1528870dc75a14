// Reads a recorded session as the moves to make again.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { type SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { asBlocks, type Json } from "../../tests/rig/blocks.ts";
import type { Part } from "../../tests/rig/wire.ts";

type Content = (TextContent | ImageContent)[];

export type Move =
  | { kind: "user"; content: Content }
  | { kind: "extension"; customType: string; content: Content }
  | { kind: "shell"; message: Json }
  | { kind: "response"; parts: Part[]; time: number };

export interface Recording {
  moves: Move[];
  /** By call id. */
  results: Map<string, { content: Content; isError: boolean }>;
}

/** A recorded call to one of these must not run ours. */
const OUR_TOOLS = /^(fold|recall|ask|fork|context_management_.*)$/;

/** The active branch. pi rewrites an old format as it opens it, so it gets a copy. */
export function readBranch(file: string): SessionEntry[] {
  const folder = mkdtempSync(join(tmpdir(), "pleat-copy-"));
  try {
    writeFileSync(join(folder, "session.jsonl"), new TextDecoder().decode(readFileSync(file)));
    return SessionManager.open(join(folder, "session.jsonl"), folder).getBranch();
  } catch (error) {
    throw new Error(`pi cannot open it as a session (${(error as Error).message.replace(folder, ".")})`, {
      cause: error,
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function toRecording(entries: SessionEntry[]): Recording {
  const recording: Recording = { moves: [], results: new Map() };
  // Some providers use an id again in a later turn, and some write ids that Anthropic would refuse.
  const ids = new Map<string, string>();
  let calls = 0;
  const toPart = (block: Json): Part[] => {
    if (block.type === "text") return block.text.trim() ? [{ text: block.text }] : [];
    if (block.type === "thinking") return [{ thinking: block.thinking }];
    if (block.type !== "toolCall") return [];
    ids.set(block.id, `toolu_recorded_${++calls}`);
    return [
      { tool: block.name.replace(OUR_TOOLS, "recorded_$1"), args: block.arguments ?? {}, id: ids.get(block.id)! },
    ];
  };
  for (const entry of entries) {
    if (entry.type === "custom_message" && !(entry.details as Json)?.pleat) {
      recording.moves.push({ kind: "extension", customType: entry.customType, content: asBlocks(entry.content) });
    } else if (entry.type === "branch_summary") {
      recording.moves.push({ kind: "extension", customType: `summary-${entry.id}`, content: asBlocks(entry.summary) });
    }
    if (entry.type !== "message") continue;
    const message: Json = entry.message;
    const content = asBlocks(message.content).filter(
      (block) => !message.pleat || !/^\s*\[(t\d+|pleat: .*)\]$/.test(block.text),
    );
    if (message.role === "user") recording.moves.push({ kind: "user", content });
    if (message.role === "bashExecution") recording.moves.push({ kind: "shell", message });
    if (message.role === "toolResult")
      recording.results.set(ids.get(message.toolCallId) ?? "", { content, isError: message.isError });
    // pi never sends a failed response back, so it is no part of any later request.
    if (message.role === "assistant" && !["aborted", "error"].includes(message.stopReason)) {
      const parts = content.flatMap(toPart);
      if (parts.length > 0) recording.moves.push({ kind: "response", parts, time: Date.parse(entry.timestamp) });
    }
  }
  recording.moves.length = recording.moves.findLastIndex((move) => move.kind === "response") + 1;
  return recording;
}
