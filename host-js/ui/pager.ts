// A full-width overlay, and scrolling text to put in it.

import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export interface Screen {
  /** The keys that work now. */
  hint(): string;
  render(width: number, height: number): string[];
  handleInput(data: string): void;
}

export interface Stage {
  theme: Theme;
  repaint(): void;
  close(): void;
}

/** Ends when the screen closes it. */
export function overlay(ctx: ExtensionContext, title: string, create: (stage: Stage) => Screen): Promise<void> {
  return ctx.ui.custom<void>(
    (tui, theme, _keys, close) => {
      const screen = create({ theme, repaint: () => tui.requestRender(), close });
      const rule = (label: string, width: number): string =>
        theme.fg("border", "── ") + label + theme.fg("border", ` ${"─".repeat(width)}`);
      return {
        render(width) {
          const height = Math.max(6, tui.terminal.rows - 4);
          const body = screen.render(width - 2, height);
          const lines = Array.from({ length: height }, (_, row) => ` ${body[row] ?? ""}`);
          const framed = [rule(theme.bold(title), width), ...lines, rule(theme.fg("dim", screen.hint()), width)];
          return framed.map((line) => truncateToWidth(line, width, "", true));
        },
        handleInput(data) {
          screen.handleInput(data);
          tui.requestRender();
        },
        invalidate() {},
      };
    },
    { overlay: true, overlayOptions: { width: "100%", anchor: "top-center" } },
  );
}

export class Pager {
  #text = "";
  #wrapped: { width: number; lines: string[] } | undefined;
  #height = 1;
  #top: number;

  /** One that starts at the end stays there as the text grows. */
  constructor(text: string, atEnd = false) {
    this.text = text;
    this.#top = atEnd ? Infinity : 0;
  }

  set text(text: string) {
    if (text !== this.#text) this.#wrapped = undefined;
    this.#text = text;
  }

  get #lastTop(): number {
    return Math.max(0, (this.#wrapped?.lines.length ?? 0) - this.#height);
  }

  render(theme: Theme, width: number, height: number): string[] {
    if (this.#wrapped?.width !== width) {
      const lines = this.#text.replaceAll("\t", "  ").trimEnd().split("\n");
      this.#wrapped = { width, lines: lines.flatMap((line) => wrapTextWithAnsi(line, width)) };
    }
    this.#height = height;
    const top = Math.min(this.#top, this.#lastTop);
    return this.#wrapped.lines
      .slice(top, top + height)
      .map((line) => (/^--- .* ---$/.test(line) ? theme.fg("accent", line) : line));
  }

  handleInput(data: string): void {
    const steps = { up: -1, down: 1, pageUp: -this.#height, pageDown: this.#height, home: -Infinity, end: Infinity };
    const key = (Object.keys(steps) as (keyof typeof steps)[]).find((name) => matchesKey(data, name));
    if (!key) return;
    const top = Math.max(0, Math.min(this.#top, this.#lastTop) + steps[key]);
    this.#top = top >= this.#lastTop ? Infinity : top;
  }
}
