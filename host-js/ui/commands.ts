import { writeSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Guest } from "../guest.ts";
import { tell } from "../ports/user.ts";
import type { Root } from "../wit.ts";
import { browseEpisodes, lookUp } from "./episodes.ts";
import { browseForks, forkLine, forksOf } from "./forks.ts";

/** How often any session of this process has saved the rollover setting. pi loads us anew for each. */
const shared = ((globalThis as Record<symbol, unknown>)[Symbol.for("pi-pleat")] ??= { saves: 0 }) as { saves: number };

const SWITCH = new Map([
  ["on", true],
  ["off", false],
]);

export function registerCommands(pi: ExtensionAPI, guest: Guest): void {
  function run(ctx: ExtensionContext, act: (root: Root) => string): void {
    const { text, refused } = guest.command(act);
    if (refused) tell(ctx, "warning", text);
    else print(ctx, text);
  }

  async function showForks(ctx: ExtensionContext): Promise<void> {
    const forks = forksOf(guest);
    if (forks.length > 0 && ctx.mode === "tui") await browseForks(ctx, guest);
    else print(ctx, forks.map(forkLine).join("\n") || "No forks on this branch.");
  }

  pi.registerCommand("fold", {
    description: "Ask the agent to fold its finished work, optionally from a stamp: /fold t13",
    async handler(since, ctx) {
      run(ctx, (root) => root.views.fold(since));
      // Print mode ends when the command does.
      if (!ctx.hasUI) await Promise.resolve().then(() => ctx.waitForIdle());
    },
  });

  pi.registerCommand("unfold", {
    description: "Bring a fold back into the context: /unfold ep-1a2b3c4d",
    getArgumentCompletions: (prefix) =>
      (guest.call((root) => root.views.episodes().threads) ?? [])
        .filter(({ handle }) => handle.startsWith(prefix))
        .map(({ handle, title }) => ({ value: handle, label: handle, description: title })),
    handler: async (handle, ctx) => run(ctx, (root) => root.views.unfold(handle)),
  });

  pi.registerCommand("autofold", {
    description: "Pause or resume auto-fold for this session: /autofold off",
    handler: async (state, ctx) => run(ctx, (root) => root.views.autoFold(state)),
  });

  pi.registerCommand("episodes", {
    description: "See what fills the window, and search or read the archive",
    async handler(args, ctx) {
      const typed = args.trim();
      if (ctx.mode === "tui") return browseEpisodes(ctx, guest, typed);
      if (!typed) return run(ctx, (root) => root.views.episodes().plain);
      print(ctx, await lookUp(guest, typed));
    },
  });

  pi.registerCommand("forks", { description: "Watch this branch's forks", handler: (_args, ctx) => showForks(ctx) });
  pi.registerShortcut("ctrl+shift+e", { description: "Watch this branch's forks", handler: showForks });

  let savesSeen = shared.saves;
  pi.on("input", () => {
    if (savesSeen !== shared.saves) guest.call((root) => root.views.reloadRollover());
    savesSeen = shared.saves;
  });

  pi.registerCommand("context-management", {
    description: "Summary-free context windows (experimental): status and settings",
    async handler(args, ctx) {
      const typed = args.trim().toLowerCase();
      const enabled = typed ? SWITCH.get(typed) : await chooseRollover(ctx, guest);
      if (typed && enabled === undefined) return tell(ctx, "warning", "Use /context-management, or add on or off.");
      if (enabled === undefined) return;
      run(ctx, (root) => root.views.setRollover(enabled));
      savesSeen = ++shared.saves;
    },
  });
}

async function chooseRollover(ctx: ExtensionContext, guest: Guest): Promise<boolean | undefined> {
  const state = guest.call((root) => root.views.rollover());
  if (!state) return undefined;
  if (!ctx.hasUI) print(ctx, state.description);
  if ((await ctx.ui.select(state.description, ["Settings", "Close"])) !== "Settings") return undefined;
  const toggle = `Experimental context management: ${state.enabled ? "on" : "off"}`;
  return (await ctx.ui.select("Settings (select to switch)", [toggle, "Close"])) === toggle
    ? !state.enabled
    : undefined;
}

/** A command's answer. In print mode it is the output, and pi has redirected `process.stdout`. */
function print(ctx: ExtensionContext, text: string): void {
  if (ctx.mode === "print" && !ctx.hasUI) writeSync(1, `${text}\n`);
  else tell(ctx, "info", text);
}
