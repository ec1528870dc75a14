// Search over a project's session files, beside parsing them and indexing with MiniSearch.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Json } from "../../tests/rig/blocks.ts";
import { sessionFile } from "../generate.ts";
import { printTable, times } from "../table.ts";
import { median, megabytes, messagesOf, ms, textOf } from "./measure.ts";
import type { ProjectFigures, ProjectTask } from "./project-worker.ts";
import { drawQueries } from "./queries.ts";

const SESSION_BYTES = 2e6;
const ROUNDS = 3;
/** From here on MiniSearch would need more memory than most machines have. */
const TOO_LARGE_FOR_PEER = 1e9;
const MEASURES = [
  { key: "first", label: "First ranked search", show: ms },
  { key: "stall", label: "Longest stall", show: ms },
  { key: "later", label: "Later query", show: ms },
  { key: "held", label: "Memory held", show: megabytes },
  { key: "peak", label: "Peak memory", show: megabytes },
] as const;

/** From megabytes as typed to bytes. */
export function parseSizes(typed: string): number[] {
  const sizes = typed.split(",").map((size) => Number(size) * 1e6);
  if (sizes.every((size) => size > 0 && Number.isFinite(size))) return sizes;
  throw new Error(`--sizes takes megabytes, such as 20,200,2000, not "${typed}"`);
}

export function benchProject(paths: string[], sizes: number[]): void {
  const messages = messagesOf(paths);
  for (const bytes of sizes) {
    const folder = mkdtempSync(join(tmpdir(), "pleat-bench-"));
    try {
      const { files, written } = writeSessions(folder, messages, bytes);
      const texts = messages.slice(0, Math.min(written, 2000)).map(textOf);
      const queries = drawQueries(texts, 10).map(({ text }) => text);
      const title = `Search over ${megabytes(bytes)} in ${files.length} session files`;
      printTable(title, bytes < TOO_LARGE_FOR_PEER ? sideBySide(files, queries) : alone(files, queries));
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

function sideBySide(files: string[], queries: string[]): (string | number)[][] {
  const peer: ProjectFigures[] = [];
  const ours: ProjectFigures[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    peer.push(work({ side: "miniSearch", files, queries }));
    ours.push(work({ side: "pleat", files, queries }));
  }
  const rows = MEASURES.map(({ key, label, show }) => {
    const theirs = median(peer.map((figures) => figures[key]));
    const own = median(ours.map((figures) => figures[key]));
    return [label, show(theirs), show(own), times(theirs / own)];
  });
  return [
    ["", "Peer", "pi-pleat", "Gain"],
    ...rows,
    ["Starting the component, before", "", ms(median(ours.map(({ load }) => load)))],
    [`Queries with hits, of ${queries.length}`, peer[0]!.answered, ours[0]!.answered],
    ["Files left unsearched", peer[0]!.unsearched, ours[0]!.unsearched],
  ];
}

function alone(files: string[], queries: string[]): (string | number)[][] {
  const { first, stall, later, peak, unsearched, rest } = work({ side: "pleat", files, queries });
  return [
    ["First hits", "Files covered", "Longest stall", "Later query", "The other files", "Peak memory"],
    [ms(first), files.length - unsearched, ms(stall), ms(later), ms(rest), megabytes(peak)],
  ];
}

function work(task: ProjectTask): ProjectFigures {
  const args = ["--expose-gc", "--max-old-space-size=8192", join(import.meta.dirname, "project-worker.ts")];
  const input = JSON.stringify(task);
  return JSON.parse(
    execFileSync(process.execPath, args, { input, encoding: "utf8", stdio: ["pipe", "pipe", "inherit"] }),
  );
}

/** The messages over again, each with an id and a time of its own, since a copied entry is found once. */
function writeSessions(folder: string, messages: SessionEntry[], bytes: number): { files: string[]; written: number } {
  const files: string[] = [];
  let written = 0;
  let total = 0;
  while (total < bytes) {
    const end = Math.min(bytes, total + SESSION_BYTES);
    const entries: Json[] = [];
    while (total < end) {
      const source: Json = messages[written % messages.length];
      const time = Date.UTC(2026, 0) + written * 5000;
      entries.push({
        ...source,
        id: written.toString(16).padStart(8, "0"),
        parentId: entries.at(-1)?.id ?? null,
        timestamp: new Date(time).toISOString(),
        message: { ...source.message, timestamp: time },
      });
      written++;
      total += Buffer.byteLength(JSON.stringify(entries.at(-1))) + 1;
    }
    const file = join(folder, `${files.length}.jsonl`);
    writeFileSync(file, sessionFile(entries, folder).replace('"generated"', `"generated-${files.length}"`));
    files.push(file);
  }
  return { files: files.toReversed(), written };
}
