// A list to choose from, which asks its source only for the items on screen.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Browse } from "../wit.ts";
import { spread, stepOf } from "./overlay.ts";
import { type Source, timeOf } from "./sources.ts";

const WIDEST_LABEL = 24;

const detailLines = (item: Browse.Item | undefined): string[] => (item?.detail ? item.detail.split("\n") : []);

export class ItemList {
  readonly source: Source;
  #index = 0;
  #top = 0;
  #fitting = 1;
  #fetched: { start: number; count: number; listing: Browse.Listing } | undefined;

  constructor(source: Source) {
    this.source = source;
  }

  get chosen(): Browse.Item | undefined {
    return this.#listing(this.#index, 1).items[0];
  }

  get position(): string {
    const { total } = this.#listing(this.#index, 1);
    return total > 0 ? `${this.#index + 1}/${total}` : "";
  }

  /** The source's items have changed. */
  refresh(): void {
    this.#fetched = undefined;
  }

  /** False if the key is not one that moves. */
  move(data: string): boolean {
    const step = stepOf(data, this.#fitting);
    if (step !== undefined) this.#choose(this.#index + step);
    return step !== undefined;
  }

  render(theme: Theme, width: number, height: number): string[] {
    this.#choose(this.#index);
    this.#fitting = Math.max(1, Math.floor(height / (1 + detailLines(this.chosen).length)));
    this.#top = Math.min(this.#index, Math.max(this.#top, this.#index - this.#fitting + 1));
    const { items, ifEmpty } = this.#listing(this.#top, this.#fitting);
    if (items.length === 0) return wrapTextWithAnsi(ifEmpty, width).map((line) => theme.fg("dim", line));
    const labelOf = (item: Browse.Item): string => item.label || timeOf(item);
    const labelWidth = Math.min(WIDEST_LABEL, Math.max(...items.map((item) => visibleWidth(labelOf(item)))));
    return items.flatMap((item, row) => {
      const isChosen = this.#top + row === this.#index;
      const label = theme.fg(isChosen ? "accent" : "muted", truncateToWidth(labelOf(item), labelWidth, "…", true));
      const marks = theme.fg("accent", isChosen ? "→" : " ") + theme.fg("warning", item.pinned ? "*" : " ");
      const text = isChosen ? theme.fg("accent", item.text) : item.text;
      const line = spread(`${marks}${label}  ${text}`, item.size && theme.fg("muted", item.size), width);
      return [line, ...detailLines(item).map((detail) => spread(theme.fg("dim", `    ${detail}`), "", width))];
    });
  }

  #choose(index: number): void {
    const { total } = this.#fetched?.listing ?? this.#listing(this.#index, 1);
    this.#index = Math.max(0, Math.min(index, total - 1));
  }

  #listing(start: number, count: number): Browse.Listing {
    let fetched = this.#fetched;
    if (!fetched || start < fetched.start || start + count > fetched.start + fetched.count) {
      fetched = this.#fetched = { start, count, listing: this.source.items(start, count) };
    }
    const offset = start - fetched.start;
    return { ...fetched.listing, items: fetched.listing.items.slice(offset, offset + count) };
  }
}
