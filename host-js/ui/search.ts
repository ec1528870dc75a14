// A search that runs as the user types.

import { Input } from "@earendil-works/pi-tui";
import { ItemList } from "./list.ts";
import type { SearchSource } from "./sources.ts";

export class LiveSearch {
  readonly input = new Input({ prompt: "Search: " });
  /** The hits of the last search that ended, or why it was refused. */
  outcome: ItemList | string | undefined;
  #source: SearchSource;
  readonly #repaint: () => void;
  #running = false;

  constructor(source: SearchSource, repaint: () => void) {
    this.#source = source;
    this.#repaint = repaint;
    this.input.focused = true;
  }

  get query(): string {
    return this.input.getValue().trim();
  }

  get isRunning(): boolean {
    return this.#running;
  }

  clear(): void {
    this.input.setValue("");
    this.outcome = undefined;
  }

  /** Looks for the same words somewhere else. */
  switchTo(source: SearchSource): void {
    this.#source = source;
    this.outcome = undefined;
    if (!this.#running) void this.#run();
  }

  type(data: string): void {
    const before = this.query;
    this.input.handleInput(data);
    if (this.query !== before && !this.#running) void this.#run();
  }

  /** One search at a time: whatever is typed meanwhile makes one more. */
  async #run(): Promise<void> {
    this.#running = true;
    let searched = "";
    let source = this.#source;
    while (this.query && (this.query !== searched || this.#source !== source)) {
      searched = this.query;
      source = this.#source;
      const refusal = await source.search(searched);
      if (source === this.#source) this.outcome = refusal ?? new ItemList(source);
    }
    if (!this.query) this.outcome = undefined;
    this.#running = false;
    this.#repaint();
  }
}
