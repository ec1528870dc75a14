// Queries drawn from known lines of a corpus, as an agent that half remembers them would type.

import { type Random, seeded } from "../generate.ts";

export interface Query {
  kind: string;
  text: string;
  line: string;
}

const isPlain = (word: string): boolean => /^[a-zA-Z][a-z]{5,}$/.test(word);

const KINDS: Record<string, (words: string[], random: Random) => string[]> = {
  "exact words": (words) => words,
  reordered: (words) => words.toReversed(),
  prefixes: (words) => words.map((word) => (isPlain(word) ? word.slice(0, -2) : word)),
  typos: (words, random) =>
    words.map((word) => {
      const at = 1 + random(word.length - 2);
      return isPlain(word) ? `${word.slice(0, at)}${word[at] === "x" ? "z" : "x"}${word.slice(at + 1)}` : word;
    }),
};

export function drawQueries(texts: string[], each: number): Query[] {
  const random = seeded(42);
  const lines = [...new Set(texts.flatMap((text) => text.split("\n")).map((line) => line.trim()))];
  const wordsOf = (line: string): string[] => [...new Set(line.match(/[A-Za-z]\w{3,}/g))].slice(0, 4);
  const usable = lines.filter((line) => line.length < 200 && wordsOf(line).length >= 3 && wordsOf(line).some(isPlain));
  return Object.entries(KINDS).flatMap(([kind, alter]) =>
    Array.from({ length: each }, () => usable[random(usable.length)]!).map((line) => ({
      kind,
      line,
      text: alter(wordsOf(line), random).join(" "),
    })),
  );
}
