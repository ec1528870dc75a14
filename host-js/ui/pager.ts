// Scrolling text, with find and a position. Only the lines on screen are wrapped.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { Input, matchesKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { isBack, spread, stepOf } from "./overlay.ts";

/** A row on screen: a line of the text, and which of the rows that it wraps to. */
interface Place {
  line: number;
  row: number;
}

const START: Place = { line: 0, row: 0 };
const ROWS_ABOVE_MARK = 2;

export class Pager {
  #lines: string[] = [];
  #width = 80;
  #height = 1;
  /** At "end" it stays there as the text grows. "mark" is settled once the size is known. */
  #top: Place | "end" | "mark";
  #marked: number | undefined;
  #input: Input | undefined;
  #sought = "";
  #matches: number[] = [];

  /** `at` is a line to mark and show. */
  constructor(text: string, at?: number | "end") {
    this.text = text;
    this.#top = at === "end" ? "end" : START;
    if (typeof at === "number") this.#mark(at);
  }

  set text(text: string) {
    this.#lines = text.trimEnd().split("\n");
  }

  /** All keys are the pager's until the user has typed what to find. */
  get isFinding(): boolean {
    return this.#input !== undefined;
  }

  render(theme: Theme, width: number, height: number): string[] {
    this.#width = width;
    this.#height = Math.max(1, height - 1);
    const top = this.#place();
    const rows: string[] = [];
    let line = top.line;
    for (; line < this.#lines.length && rows.length < this.#height; line++) {
      const wrapped = this.#wrap(line).slice(line === top.line ? top.row : 0);
      for (const row of wrapped) rows.push(this.#paint(theme, row, line));
    }
    const position = theme.fg("dim", `lines ${top.line + 1}-${line} of ${this.#lines.length}`);
    const find = this.#input?.render(Math.max(10, width - 30))[0] ?? theme.fg("muted", this.#tally());
    return [...Array.from({ length: this.#height }, (_, row) => rows[row] ?? ""), spread(find, position, width)];
  }

  handleInput(data: string): void {
    const step = stepOf(data, this.#height);
    if (this.#input) this.#type(this.#input, data);
    else if (step !== undefined) this.#scroll(step);
    else if (matchesKey(data, "/")) {
      this.#input = new Input({ prompt: "Find: " });
      this.#input.focused = true;
    } else if (matchesKey(data, "n")) this.#next((this.#marked ?? -1) + 1);
    else if (matchesKey(data, "shift+n")) {
      this.#mark(this.#matches.findLast((line) => line < (this.#marked ?? 0)) ?? this.#matches.at(-1));
    }
  }

  #type(input: Input, data: string): void {
    if (isBack(data) || matchesKey(data, "enter")) {
      this.#input = undefined;
      return;
    }
    input.handleInput(data);
    const sought = (this.#sought = input.getValue().toLowerCase());
    this.#matches = sought
      ? this.#lines.flatMap((text, line) => (text.toLowerCase().includes(sought) ? line : []))
      : [];
    this.#next(this.#place().line);
  }

  #tally(): string {
    if (!this.#sought) return "";
    if (this.#matches.length === 0) return `No line has "${this.#sought}"`;
    return `"${this.#sought}" ${this.#matches.indexOf(this.#marked ?? -1) + 1} of ${this.#matches.length} · n next · N back`;
  }

  #next(from: number): void {
    this.#mark(this.#matches.find((line) => line >= from) ?? this.#matches[0]);
  }

  #mark(line: number | undefined): void {
    if (line === undefined) return;
    this.#marked = Math.min(line, this.#lines.length - 1);
    this.#top = "mark";
  }

  #paint(theme: Theme, row: string, line: number): string {
    if (line === this.#marked) return theme.bg("selectedBg", theme.bold(row));
    return /^--- .* ---$/.test(row) ? theme.fg("accent", row) : row;
  }

  #wrap(line: number): string[] {
    return wrapTextWithAnsi((this.#lines[line] ?? "").replaceAll("\t", "  "), this.#width);
  }

  #scroll(step: number): void {
    if (step === Infinity) this.#top = "end";
    else if (step === -Infinity) this.#top = START;
    else {
      const place = this.#moved(this.#place(), step);
      this.#top = isBefore(place, this.#lastTop()) ? place : "end";
    }
  }

  #place(): Place {
    const last = this.#lastTop();
    if (this.#top === "end") return last;
    const top = this.#top === "mark" ? this.#moved({ line: this.#marked ?? 0, row: 0 }, -ROWS_ABOVE_MARK) : this.#top;
    return isBefore(top, last) ? top : last;
  }

  #lastTop(): Place {
    return this.#moved({ line: this.#lines.length, row: 0 }, -this.#height);
  }

  #moved(from: Place, rows: number): Place {
    let { line } = from;
    let row = from.row + rows;
    while (row < 0 && line > 0) row += this.#wrap(--line).length;
    while (line < this.#lines.length && row >= this.#wrap(line).length) row -= this.#wrap(line++).length;
    return { line, row: Math.max(0, row) };
  }
}

const isBefore = (a: Place, b: Place): boolean => a.line < b.line || (a.line === b.line && a.row < b.row);
