// One side of the project benchmark, in a process of its own so that it starts cold and its memory is its own.

import { existsSync, readFileSync } from "node:fs";
import { openComponent } from "../../cli/component.js";
import { mean, textOf, timed } from "./measure.ts";
import { Peer, SHOWN } from "./peer.ts";

export interface ProjectTask {
  side: "miniSearch" | "pleat";
  /** Newest first. */
  files: string[];
  queries: string[];
}

/** Milliseconds and bytes. Memory is the growth of the process, so that it counts the same on both sides. */
export interface ProjectFigures {
  /** Starting the component, which in pi happens as the session opens. */
  load: number;
  /** From files on disk to the first query's hits. */
  first: number;
  /** The longest that the event loop stood still meanwhile. */
  stall: number;
  later: number;
  held: number;
  peak: number;
  /** How many of the queries had a hit. */
  answered: number;
  /** The files that the first search left out, and the time to search those too. */
  unsearched: number;
  rest: number;
}

interface Searcher {
  /** Gives the number of hits. */
  search(query: string): Promise<number>;
  unsearched(): number;
  moveOn(): void;
}

function miniSearch(files: string[]): Searcher {
  const texts = files.flatMap((file) => {
    const lines = readFileSync(file, "utf8").trimEnd().split("\n");
    const entries = lines.map((line) => JSON.parse(line));
    return entries.filter((entry) => entry.type === "message").map(textOf);
  });
  const peer = new Peer(texts);
  return { search: async (query) => peer.ranked(query).length, unsearched: () => 0, moveOn() {} };
}

function pleat({ root, job }: ReturnType<typeof openComponent>, files: string[]): Searcher {
  const { project } = root;
  project.offer(files, undefined);
  return {
    async search(query) {
      await job((id) => project.find(id, query, false, SHOWN));
      if (project.skipped().length > 0) throw new Error(project.skipped().join("\n"));
      return project.hits().length;
    },
    unsearched: () => project.unsearched(),
    moveOn: () => project.moveOn(),
  };
}

function residentBytes(): number {
  globalThis.gc!();
  return process.memoryUsage.rss();
}

/** On Linux `maxRSS` starts at the size of the parent process. */
function peakBytes(): number {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return 1024 * Number(status.match(/^VmHWM:\s*(\d+)/m)?.[1] ?? process.resourceUsage().maxRSS);
}

/** Returns what ends the watch and gives the longest stall. */
function watchEventLoop(): () => number {
  let longest = 0;
  let last = performance.now();
  function beat(): void {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }
  const pulse = setInterval(beat, 1);
  return () => {
    clearInterval(pulse);
    beat();
    return longest;
  };
}

async function measure({ side, files, queries }: ProjectTask): Promise<ProjectFigures> {
  const before = residentBytes();
  const loadStart = performance.now();
  const component = side === "pleat" ? openComponent() : undefined;
  const start = performance.now();
  const load = start - loadStart;
  const endWatch = watchEventLoop();
  const searcher = component ? pleat(component, files) : miniSearch(files);
  await searcher.search(queries[0]!);
  const first = performance.now() - start;
  const stall = endWatch();
  const held = residentBytes() - before;
  const unsearched = searcher.unsearched();

  const counts: number[] = [];
  const times: number[] = [];
  for (const query of queries) times.push(await timed(async () => counts.push(await searcher.search(query))));
  const answered = counts.filter((count) => count > 0).length;

  const rest = await timed(async () => {
    while (searcher.unsearched() > 0) {
      searcher.moveOn();
      await searcher.search(queries[0]!);
    }
  });
  return { load, first, stall, later: mean(times), held, peak: peakBytes() - before, answered, unsearched, rest };
}

console.log(JSON.stringify(await measure(JSON.parse(readFileSync(0, "utf8")))));
