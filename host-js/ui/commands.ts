import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Guest } from "../guest.ts";
import { tell } from "../ports/user.ts";
import { completions, words } from "./completions.ts";
import { browseEpisodes, type Picker, pick } from "./episodes.ts";
import { browseForks, forkLine, forksOf } from "./forks.ts";
import { plainEpisodes, plainShelf, print, report } from "./plain.ts";
import { PROJECT_FLAG } from "./project-search.ts";
import { type Answer, pin, unfold, unpin } from "./steering.ts";

/** How often any session of this process has saved the rollover setting. pi loads us anew for each. */
const shared = ((globalThis as Record<symbol, unknown>)[Symbol.for("pi-pleat")] ??= { saves: 0 }) as { saves: number };

const SWITCH = new Map([
  ["on", true],
  ["off", false],
]);

export function registerCommands(pi: ExtensionAPI, guest: Guest): void {
  /** A command that takes an item of a shelf. Without one it offers them all. */
  function registerChoice(name: string, description: string, picker: Picker, more: Record<string, string> = {}): void {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: (prefix) => [...completions(guest, picker.shelf, prefix), ...words(more, prefix)],
      async handler(args, ctx) {
        if (!args.trim() && ctx.mode !== "tui") return print(ctx, plainShelf(guest, picker.shelf, description));
        const answer: Answer | undefined = args.trim() ? picker.act(args.trim()) : await pick(ctx, guest, picker);
        if (answer) report(ctx, answer);
      },
    });
  }

  async function showForks(ctx: ExtensionContext): Promise<void> {
    const forks = forksOf(guest);
    if (forks.length > 0 && ctx.mode === "tui") await browseForks(ctx, guest);
    else print(ctx, forks.map(forkLine).join("\n") || "No forks on this branch.");
  }

  pi.registerCommand("fold", {
    description: "Ask the agent to fold its finished work, optionally from a stamp: /fold t13",
    getArgumentCompletions: (prefix) => completions(guest, "messages", prefix),
    async handler(since, ctx) {
      report(
        ctx,
        guest.command((root) => root.views.fold(since)),
      );
      // Print mode ends when the command does.
      if (!ctx.hasUI) await Promise.resolve().then(() => ctx.waitForIdle());
    },
  });

  registerChoice(
    "unfold",
    "Bring a fold back into the context: /unfold ep-1a2b3c4d, or /unfold all",
    { verb: "unfold", shelf: "folds", act: (handle) => unfold(guest, handle) },
    { all: "Bring everything back, and pause auto-fold" },
  );
  registerChoice("pin", "Keep a message in the model's view: /pin t13", {
    verb: "pin",
    shelf: "messages",
    act: (stamp) => pin(guest, stamp),
  });
  registerChoice("unpin", "Release a pinned message: /unpin t13", {
    verb: "unpin",
    shelf: "pins",
    act: (stamp) => unpin(guest, stamp),
  });

  pi.registerCommand("autofold", {
    description: "Pause or resume auto-fold for this session: /autofold off",
    getArgumentCompletions: (prefix) => words({ on: "Resume auto-fold", off: "Pause it for this session" }, prefix),
    handler: async (state, ctx) =>
      report(
        ctx,
        guest.command((root) => root.views.autoFold(state)),
      ),
  });

  pi.registerCommand("episodes", {
    description: "See what the model sees, and search or read this session or the project's",
    getArgumentCompletions: (prefix) => [
      ...words(
        {
          "--context": "What the model gets now",
          "--threads": "What is archived",
          "--notes": "Rollover's notes",
          [PROJECT_FLAG]: "Search all of this project's sessions",
        },
        prefix,
      ),
      ...completions(guest, "threads", prefix),
      // Any other word is the start of a search.
      ...(/^t\d/.test(prefix) ? completions(guest, "messages", prefix) : []),
    ],
    async handler(args, ctx) {
      if (ctx.mode === "tui") await browseEpisodes(ctx, guest, args.trim());
      else report(ctx, await plainEpisodes(ctx, guest, args.trim()));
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
    description: "Switch rollover (experimental): a full window starts afresh from notes, not a summary",
    getArgumentCompletions: (prefix) => words({ on: "Roll over to a fresh window", off: "Let pi compact" }, prefix),
    async handler(args, ctx) {
      const typed = args.trim().toLowerCase();
      const enabled = typed ? SWITCH.get(typed) : await chooseRollover(ctx, guest);
      if (typed && enabled === undefined) return tell(ctx, "warning", "Use /context-management, or add on or off.");
      if (enabled === undefined) return;
      report(
        ctx,
        guest.command((root) => root.views.setRollover(enabled)),
      );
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
