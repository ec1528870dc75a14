// What the agent has seen and said, to tell when a recorded move relies on text that is out of view.

import type { Json } from "../../tests/rig/blocks.ts";

/** Shorter text is too easily found by chance. */
const LEAST_DETAIL = 6;
const LEAST_SENTENCE = 20;
const ANSWERS_WATCHED = 20;

/** How often something was wanted, and how often it was not in view. */
export interface Loss {
  lost: number;
  of: number;
}

/** Paths, identifiers, codes and numbers: any word but a plain one. */
function details(text: string): string[] {
  const words = (text.match(/[\w./-]+/g) ?? []).map((word) => word.replace(/^[./-]+|[./-]+$/g, ""));
  return words.filter((word) => word.length >= LEAST_DETAIL && !/^.[a-z]*$/.test(word) && /[a-z\d]/i.test(word));
}

function sentences(answer: string): string[] {
  const all = answer.split(/(?<=[.!?])\s+|\n/).map((sentence) => sentence.trim());
  const long = all.filter((sentence) => sentence.length >= LEAST_SENTENCE);
  return long.length > 0 ? long : all.filter(Boolean);
}

export class Memory {
  readonly answers: Loss = { lost: 0, of: 0 };
  readonly details: Loss = { lost: 0, of: 0 };
  readonly #seen: { text: string; isRead: boolean }[] = [];
  readonly #details = new Set<string>();
  readonly #answers: string[][] = [];

  see(texts: string[], isRead = false): void {
    for (const text of texts) {
      this.#seen.push({ text, isRead });
      for (const detail of details(text)) this.#details.add(detail);
    }
  }

  answered(text: string): void {
    if (text.trim()) this.#answers.push(sentences(text));
  }

  /** At a new prompt. */
  checkAnswers(view: string): void {
    for (const answer of this.#answers.slice(-ANSWERS_WATCHED)) {
      this.answers.of++;
      if (!answer.some((sentence) => view.includes(sentence))) this.answers.lost++;
    }
  }

  /** For the agent's next text and arguments. */
  checkDetails(texts: string[], view: string): void {
    for (const detail of new Set(texts.flatMap(details)).intersection(this.#details)) {
      this.details.of++;
      if (!view.includes(detail)) this.details.lost++;
    }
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
