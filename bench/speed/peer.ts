// Search as a JavaScript package would do it: MiniSearch for ranking, and a loop for lines.

import MiniSearch from "minisearch";

export const SHOWN = 30;

export class Peer {
  readonly #texts: string[];
  readonly #index = new MiniSearch<{ id: number; text: string }>({ fields: ["text"] });

  constructor(texts: string[]) {
    this.#texts = texts;
    this.#index.addAll(texts.map((text, id) => ({ id, text })));
  }

  /** Messages with every word first, with prefixes and typos on plain words, each with its best line. */
  ranked(query: string): string[] {
    const isPlain = (term: string): boolean => /^[a-z]+$/.test(term);
    const options = {
      prefix: (term: string) => isPlain(term) && term.length >= 3,
      fuzzy: (term: string) => (isPlain(term) && term.length >= 4 ? 0.2 : false),
    };
    const hits = this.#index.search(query, options);
    const words = hits.reduce((most, hit) => Math.max(most, hit.queryTerms.length), 0);
    const ordered = [
      ...hits.filter((hit) => hit.queryTerms.length === words),
      ...hits.filter((hit) => hit.queryTerms.length < words),
    ];
    return ordered.slice(0, SHOWN).map(({ id, terms }) => {
      let [best, most] = ["", 0];
      for (const line of this.#texts[id]!.split("\n")) {
        const lower = line.toLowerCase();
        const held = terms.filter((term) => lower.includes(term)).length;
        if (held > most) [best, most] = [line, held];
      }
      return best;
    });
  }

  lines(pattern: RegExp): string[] {
    const found: string[] = [];
    for (const text of this.#texts) for (const line of text.split("\n")) if (pattern.test(line)) found.push(line);
    return found;
  }
}
