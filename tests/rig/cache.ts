// A model of Anthropic's prompt cache. An entry is only made at a breakpoint past what was read.

import type { Block } from "./blocks.ts";

const LOOK_BACK = 20;
const LEAST_CACHED_TOKENS = 1024;
const MINUTE = 60_000;
const PRICES = { read: 0.1, write: 1.25, longWrite: 2 };

export interface Bill {
  tokens: number;
  read: number;
  written: number;
  /** In tokens of plain input. */
  cost: number;
}

export class PromptCache {
  readonly #expiries = new Map<string, number>();

  bill(blocks: Block[], now: number): Bill {
    let tokens = 0;
    const ends = blocks.map((block) => (tokens += block.tokens));
    const breakpoints = [...blocks.keys()].filter(
      (at) => blocks[at]!.value.cache_control && ends[at]! >= LEAST_CACHED_TOKENS,
    );
    const long = breakpoints.some((at) => blocks[at]!.value.cache_control.ttl === "1h");
    const isLive = (at: number): boolean => (this.#expiries.get(blocks[at]!.prefix) ?? -Infinity) > now;

    let hit = -1;
    for (const breakpoint of breakpoints) {
      for (let at = breakpoint; at > Math.max(hit, breakpoint - LOOK_BACK); at--) if (isLive(at)) hit = at;
    }
    const kept = [...breakpoints.filter((at) => at > hit || isLive(at)), ...(hit >= 0 ? [hit] : [])];
    for (const at of kept) this.#expiries.set(blocks[at]!.prefix, now + (long ? 60 : 5) * MINUTE);

    const read = ends[hit] ?? 0;
    const written = (ends[breakpoints.at(-1) ?? -1] ?? 0) - read;
    const cost = read * PRICES.read + written * (long ? PRICES.longWrite : PRICES.write) + (tokens - read - written);
    return { tokens, read, written, cost };
  }
}
