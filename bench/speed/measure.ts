// Stopwatches, and the sessions to point them at.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type AgentSession, type SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { asBlocks, type Json, strings } from "../../tests/rig/blocks.ts";
import { type Home, PACKAGE } from "../../tests/rig/home.ts";
import { generateSession, link, sessionFile } from "../generate.ts";
import { sessionFiles } from "../replay/files.ts";
import { readBranch } from "../replay/recording.ts";

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;
export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
export const ms = (value: number): string => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

export async function timed(act: () => unknown): Promise<number> {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** A message's text, with each call's arguments as plain lines. */
export function textOf(entry: Json): string {
  return asBlocks(entry.message.content)
    .flatMap((block) => block.text ?? block.thinking ?? strings(block.arguments))
    .join("\n");
}

/** The messages of these files, or of a generated session that has enough for 20 MB. */
export function messagesOf(paths: string[]): SessionEntry[] {
  const entries = paths.length > 0 ? paths.flatMap(sessionFiles).flatMap(readBranch) : generateSession(18_000);
  const sent = ({ role, stopReason }: Json): boolean =>
    ["user", "assistant", "toolResult"].includes(role) && !["aborted", "error"].includes(stopReason);
  return entries.filter((entry) => entry.type === "message" && sent(entry.message));
}

/** The messages, over again until `enough`. Each is a fresh copy, as if read from a file. */
export function repeat(messages: SessionEntry[], enough: (entries: number, bytes: number) => boolean): Json[] {
  const taken: Json[] = [];
  for (let bytes = 0; !enough(taken.length, bytes) || taken.at(-1).message.stopReason === "toolUse";) {
    taken.push(JSON.parse(JSON.stringify(messages[taken.length % messages.length])));
    bytes += Buffer.byteLength(textOf(taken.at(-1)));
  }
  return taken;
}

/** A session whose messages have all been compacted away, `every` so many at a time. */
export function archived(messages: Json[], every = Infinity): SessionEntry[] {
  const compaction = { type: "compaction", summary: "Earlier work.", firstKeptEntryId: "none", tokensBefore: 0 };
  let since = 0;
  const withCompactions = messages.flatMap((entry) =>
    ++since > every && entry.message.role === "user" ? ((since = 0), [compaction, entry]) : [entry],
  );
  return link([...withCompactions, compaction]);
}

export function inMemory(home: Home, entries: SessionEntry[]): SessionManager {
  return SessionManager.inMemory(home.cwd, undefined, [JSON.parse(sessionFile([], home.cwd)), ...entries]);
}

/** Reports the time that each event spends in the extensions' handlers, waiting included. */
export function timeHandlers(session: AgentSession, report: (event: Json, milliseconds: number) => void): void {
  // Our part of a request runs inside `emitContext`, up to where pi copies the messages.
  const runner = session.extensionRunner;
  const { emitContext } = runner;
  runner.emitContext = (messages) => {
    const clone = globalThis.structuredClone;
    const start = performance.now();
    globalThis.structuredClone = (value) => {
      globalThis.structuredClone = clone;
      report({ type: "request" }, performance.now() - start);
      return clone(value);
    };
    return emitContext.call(runner, messages);
  };
  for (const { handlers } of (runner as Json).extensions) {
    for (const list of handlers.values()) {
      list.forEach((handler: (event: Json, ctx: Json) => unknown, at: number) => {
        list[at] = async (event: Json, ctx: Json): Promise<unknown> => {
          const start = performance.now();
          const result = await handler(event, ctx);
          report(event, performance.now() - start);
          return result;
        };
      });
    }
  }
}

/** Times in milliseconds, from tests/wasmtime/src/bin/bench.rs. */
export function underWasmtime(
  home: Home,
  entries: SessionEntry[],
  recalls: Json[],
): { resume: number; turn: number; recalls: number[] } {
  const file = home.write("../session.jsonl", sessionFile(entries, home.cwd));
  return JSON.parse(
    execFileSync(join(PACKAGE, "target/debug/bench"), [file], { input: JSON.stringify(recalls), encoding: "utf8" }),
  );
}
