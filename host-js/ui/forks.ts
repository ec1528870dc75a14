// Forks: a widget while any runs, and an overlay with their transcripts.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey, truncateToWidth } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";
import type { Views } from "../wit.ts";
import { isBack, overlay } from "./overlay.ts";
import { Pager } from "./pager.ts";

export const forksOf = (guest: Guest): Views.ForkRow[] => guest.call((root) => root.views.forks()) ?? [];

export function forkLine({ handle, running, activity, started }: Views.ForkRow): string {
  const seconds = Math.max(0, Math.round((Date.now() - started) / 1000));
  const elapsed = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return running ? `${handle} ${elapsed} ${activity}` : `${handle} ${activity}`;
}

const widgetShown = new WeakSet<Guest>();

export function showForkWidget(ctx: ExtensionContext, guest: Guest): void {
  const running = forksOf(guest).filter((fork) => fork.running);
  if (running.length === 0) {
    if (widgetShown.delete(guest)) ctx.ui.setWidget("pi-pleat-forks", undefined);
    return;
  }
  widgetShown.add(guest);
  if (ctx.mode !== "tui") return ctx.ui.setWidget("pi-pleat-forks", running.map(forkLine));
  // pi's working indicator repaints all the while, which keeps the clock running.
  ctx.ui.setWidget("pi-pleat-forks", (_tui, theme) => ({
    render: (width) =>
      [
        ...running.map((fork) => theme.fg("accent", ` ⑂ ${forkLine(fork)}`)),
        theme.fg("dim", " ctrl+shift+e or /forks to watch"),
      ].map((line) => truncateToWidth(line, width, "…")),
    invalidate() {},
  }));
}

export async function browseForks(ctx: ExtensionContext, guest: Guest): Promise<void> {
  let forks = forksOf(guest);
  let chosen = forks.length - 1;
  let pager = new Pager("", "end");
  let repaint: (() => void) | undefined;
  function refresh(): void {
    forks = forksOf(guest);
    pager.text = guest.command((root) => root.views.transcript(forks[chosen]?.handle ?? "")).text;
    repaint?.();
  }
  refresh();
  guest.onRedraw.add(refresh);
  await overlay(ctx, "Forks", (stage) => {
    const { theme } = stage;
    repaint = stage.repaint;
    return {
      hint: () => "tab next fork · ↑↓ scroll · / find · esc close",
      render(width, height) {
        const fork = forks[chosen];
        if (!fork) return [];
        const heading = theme.fg("accent", `${chosen + 1}/${forks.length} ${forkLine(fork)}`);
        return [heading, theme.fg("muted", fork.task), ...pager.render(theme, width, height - 2)];
      },
      handleInput(data) {
        const step = matchesKey(data, "tab") ? 1 : matchesKey(data, "shift+tab") ? forks.length - 1 : undefined;
        if (pager.isFinding) return pager.handleInput(data);
        if (isBack(data)) return stage.close();
        if (step === undefined) return pager.handleInput(data);
        chosen = (chosen + step) % forks.length;
        pager = new Pager("", "end");
        refresh();
      },
    };
  });
  guest.onRedraw.delete(refresh);
}
