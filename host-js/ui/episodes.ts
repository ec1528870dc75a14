// `/episodes`: what fills the window, and the archive to search and read.

import {
  type ExtensionContext,
  getSelectListTheme,
  type Theme,
  type ThemeColor,
} from "@earendil-works/pi-coding-agent";
import { Input, matchesKey, SelectList, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";
import type { Views } from "../wit.ts";
import { overlay, Pager } from "./pager.ts";

/** Each share has a pattern as well as a colour, so the bar also reads without colour. */
const FILLS: [ThemeColor, string][] = [
  ["muted", "░"],
  ["success", "█"],
  ["accent", "▒"],
  ["warning", "▓"],
  ["mdLink", "▞"],
  ["dim", "▚"],
];

/** The thread with that handle, or else what a search finds. */
export async function lookUp(guest: Guest, handleOrQuery: string): Promise<string> {
  const thread = guest.command((root) => root.views.transcript(handleOrQuery));
  if (!thread.refused) return thread.text;
  const { content } = await guest.job((root, job) => root.views.search(job, handleOrQuery));
  return content.flatMap((part) => (part.tag === "text" ? [part.val] : [])).join("\n");
}

export async function browseEpisodes(ctx: ExtensionContext, guest: Guest, typed: string): Promise<void> {
  const overview = guest.call((root) => root.views.episodes());
  if (!overview) return;
  await overlay(ctx, "Episodes", ({ theme, repaint, close }) => {
    const input = new Input({ prompt: "Search: " });
    input.focused = true;
    const items = overview.threads.map(({ handle, summary, title }) => ({
      value: handle,
      label: `${handle} ${summary}`,
      description: title,
    }));
    const list = new SelectList(items, 10, getSelectListTheme(), { maxPrimaryColumnWidth: 52 });
    let pager: Pager | undefined;

    async function open(handleOrQuery: string): Promise<void> {
      const shown = (pager = new Pager("Searching…"));
      shown.text = await lookUp(guest, handleOrQuery);
      repaint();
    }
    if (typed) void open(typed);

    return {
      hint: () => (pager ? "↑↓ pgup pgdn scroll · esc back" : "type to search · ↑↓ choose · enter open · esc close"),
      render: (width, height) =>
        pager?.render(theme, width, height) ?? [
          overview.heading,
          ...bar(overview.shares, theme, width),
          theme.fg("muted", overview.savings),
          "",
          ...input.render(width),
          ...(items.length > 0 ? list.render(width) : [theme.fg("dim", "Nothing is archived on this branch yet.")]),
        ],
      handleInput(data) {
        const target = input.getValue().trim() || list.getSelectedItem()?.value;
        if (matchesKey(data, "escape") || matchesKey(data, "ctrl+c")) {
          if (!pager) close();
          pager = undefined;
        } else if (pager) pager.handleInput(data);
        else if (matchesKey(data, "enter") && target) void open(target);
        else if (matchesKey(data, "up") || matchesKey(data, "down")) list.handleInput(data);
        else input.handleInput(data);
      },
    };
  });
}

function bar(shares: Views.Share[], theme: Theme, width: number): string[] {
  const total = shares.reduce((sum, share) => sum + share.tokens, 0);
  const fill = (number: number, cells: number): string => theme.fg(FILLS[number]![0], FILLS[number]![1].repeat(cells));
  const cells = (tokens: number): number => 1 + Math.floor((tokens / total) * Math.max(0, width - shares.length));
  const legend = shares.map(
    ({ label, tokens }, number) => `${fill(number, 1)} ${label} ${Math.round((100 * tokens) / total)}%`,
  );
  return [
    shares.map((share, number) => fill(number, cells(share.tokens))).join(""),
    ...wrapTextWithAnsi(legend.join("  "), width),
  ];
}
