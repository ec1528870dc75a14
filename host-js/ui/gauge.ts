// The top of `/episodes`: how full the window is, and of what.

import type { ExtensionContext, Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Browse } from "../wit.ts";

/** Each portion has a pattern as well as a colour, so the bar also reads without colour. */
const PATTERNS = [..."░█▒▓▞▄▚▀▌▖▝"];
const COLOURS: ThemeColor[] = ["muted", "success", "accent", "warning", "mdLink", "mdHeading"];

/** The size of the context in pi's footer. Just after a compaction there is none. */
export function countedTokens(ctx: ExtensionContext): number | undefined {
  const tokens = ctx.getContextUsage()?.tokens;
  return typeof tokens === "number" ? Math.round(tokens) : undefined;
}

export function drawGauge(gauge: Browse.Gauge, savings: string, theme: Theme, width: number): string[] {
  return [
    gauge.heading,
    ...bar(gauge.portions, theme, width),
    ...wrapTextWithAnsi(gauge.nextFold, width).map((line) => theme.fg("muted", line)),
    theme.fg("muted", savings),
  ];
}

function bar(portions: Browse.Portion[], theme: Theme, width: number): string[] {
  if (portions.length === 0) return [];
  const total = portions.reduce((sum, { tokens }) => sum + tokens, 0);
  const fill = (number: number, cells: number): string =>
    theme.fg(COLOURS[number % COLOURS.length]!, PATTERNS[number % PATTERNS.length]!.repeat(cells));
  const cells = (tokens: number): number => 1 + Math.floor((tokens / total) * Math.max(0, width - portions.length));
  const legend: string[] = [];
  for (const [number, { label, tokens }] of portions.entries()) {
    const entry = `${fill(number, 1)} ${label} ${Math.round((100 * tokens) / total) || "<1"}%`;
    const joined = `${legend.at(-1)}  ${entry}`;
    if (legend.length > 0 && visibleWidth(joined) <= width) legend[legend.length - 1] = joined;
    else legend.push(entry);
  }
  return [portions.map(({ tokens }, number) => fill(number, cells(tokens))).join(""), ...legend];
}
