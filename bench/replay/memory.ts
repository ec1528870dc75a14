// What the agent has seen, to tell when a recorded move relies on text that is out of view.

import { type Json, strings } from "../../tests/rig/blocks.ts";

/** Shorter text is too easily found by chance. */
const LEAST_REUSED = 12;

export class Memory {
  readonly #seen: { text: string; isRead: boolean }[] = [];

  see(texts: string[], isRead = false): void {
    for (const text of texts) this.#seen.push({ text, isRead });
  }

  /** Where the agent last saw this text, if it is out of view: a read if there was one, as that is what it would do again. */
  lostSource(text: string, view: string): string | undefined {
    if (view.includes(text)) return undefined;
    const sources = this.#seen.filter((seen) => seen.text.includes(text));
    return (sources.findLast((seen) => seen.isRead) ?? sources.at(-1))?.text;
  }
}

/** The passages that a call replaces, under any of the usual names and at any depth. */
export function editedPassages(args: Json): string[] {
  return Object.entries(args && typeof args === "object" ? args : {}).flatMap(([key, value]) =>
    /^old_?(text|str|string)$/i.test(key) && typeof value === "string" && value ? [value] : editedPassages(value),
  );
}

/** What else a call may have taken from earlier text: a path, a whole command, a quoted error or name. */
export function otherBorrowings(args: Json): string[] {
  const lines = strings(args).filter((value) => !value.includes("\n"));
  const inside = lines.flatMap((line) =>
    [...line.matchAll(/"([^"]+)"|'([^']+)'|(\S*\/\S+)/g)].map((match) => match[1] ?? match[2] ?? match[3]!),
  );
  return [...lines, ...inside].filter((text) => text.length >= LEAST_REUSED);
}
