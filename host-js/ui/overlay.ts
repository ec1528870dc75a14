// A full-width overlay.

import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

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

export const isBack = (data: string): boolean => matchesKey(data, "escape") || matchesKey(data, "ctrl+c");

/** How far a key moves in a list or a text, if it does. */
export function stepOf(data: string, page: number): number | undefined {
  const steps = { up: -1, down: 1, pageUp: -page, pageDown: page, home: -Infinity, end: Infinity };
  const key = (Object.keys(steps) as (keyof typeof steps)[]).find((name) => matchesKey(data, name));
  return key && steps[key];
}

/** One line with `right` at its end. `left` is cut to fit. */
export function spread(left: string, right: string, width: number): string {
  if (!right) return truncateToWidth(left, width, "…");
  return `${truncateToWidth(left, Math.max(1, width - visibleWidth(right) - 1), "…", true)} ${right}`;
}
