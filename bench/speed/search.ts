// recall beside MiniSearch and a loop over lines.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { printTable, times } from "../table.ts";
import { median, megabytes, ms } from "./measure.ts";
import type { SearchFigures } from "./search-worker.ts";

const ROUNDS = 3;
const MEASURES = {
  index: "Indexing, new process",
  indexAgain: "Indexing, second session",
  ranked: "Ranked query",
  quoted: "Quoted search",
  regex: "Regex search",
  memory: "Memory",
} as const;

function work(side: string, bytes: number, paths: string[]): SearchFigures {
  const args = ["--expose-gc", join(import.meta.dirname, "search-worker.ts"), side, String(bytes), ...paths];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }));
}

export function benchSearch(paths: string[]): void {
  for (const bytes of [2e6, 20e6]) {
    const rounds = Array.from({ length: ROUNDS }, () =>
      ["miniSearch", "inPi", "wasmtime"].map((side) => work(side, bytes, paths)),
    );
    const rows = Object.entries(MEASURES).map(([key, label]) => {
      const [peer, ...ours] = [0, 1, 2].map((side) =>
        median(rounds.map((round) => round[side]![key as keyof typeof MEASURES] ?? Number.NaN)),
      );
      const show = key === "memory" ? megabytes : ms;
      return [
        label,
        show(peer!),
        ...ours.flatMap((own) => (Number.isNaN(own) ? ["", ""] : [show(own), times(peer! / own)])),
      ];
    });
    const [peer, own] = rounds[0]!.map(({ found }) => found!);
    const percent = (share: number): string => `${Math.round(100 * share)}%`;
    const quality =
      bytes > 2e6
        ? []
        : Object.keys(peer!).map((kind) => [`In top five: ${kind}`, percent(peer![kind]!), percent(own![kind]!)]);
    printTable(`Search over ${megabytes(bytes)}`, [
      ["", "Peer", "In pi", "Gain", "Wasmtime", "Gain"],
      ...rows,
      ...quality,
    ]);
  }
}

export function benchLargeArchive(paths: string[]): void {
  const { index, stall, memory } = work("inPi", 200e6, paths);
  printTable("First recall over 200 MB, in pi", [
    ["Time", "Longest stall", "Memory", "Memory / text"],
    [ms(index), ms(stall!), megabytes(memory!), times(memory! / 200e6)],
  ]);
}
