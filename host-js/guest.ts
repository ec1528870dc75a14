// Keeps one instance of the component running for a session, and replaces it after a trap.

import { homedir } from "node:os";
import type {
  BuildSystemPromptOptions,
  ContextEvent,
  ExtensionAPI,
  ExtensionContext,
  ExtensionToolContext,
} from "@earendil-works/pi-coding-agent";
import { instantiate } from "./component.ts";
import { pack } from "./pack.ts";
import { applyPatches, toKey } from "./patches.ts";
import { addBreakpoints, moveAnchor } from "./payload.ts";
import { Pipeline } from "./pipeline.ts";
import { workspacePort } from "./ports/disk.ts";
import { gitPort } from "./ports/git.ts";
import { Launcher } from "./ports/launcher.ts";
import { modelPort } from "./ports/model.ts";
import { Rows } from "./ports/rows.ts";
import { sessionPort } from "./ports/session.ts";
import { Files } from "./ports/storage.ts";
import { Toolbox } from "./ports/tools.ts";
import { tell, userPort } from "./ports/user.ts";
import { Work } from "./ports/waiting.ts";
import { offerSessions } from "./project.ts";
import { reuseProjections } from "./projection.ts";
import type { Root, User, Waiting } from "./wit.ts";

/** A fault that keeps coming back is in the session itself, and each restart would reread all of it. */
const MOST_TRAPS = 20;

const FAILED: Waiting.Reply = {
  content: [{ tag: "text", val: "pi-pleat hit an internal fault, so this call did not finish. Try it again." }],
  isError: true,
  terminate: false,
};

interface OpenSession {
  ctx: ExtensionContext;
  rows: Rows;
  files: Files;
  stopReusingProjections: () => void;
  instance?: { root: Root; work: Work } | undefined;
}

export class Guest {
  /** Called when anything drawn from `views` is out of date. */
  readonly onRedraw = new Set<(ctx: ExtensionContext) => void>();
  /** The prompt options of the run in progress. */
  prompt: BuildSystemPromptOptions | undefined;

  readonly #pi: ExtensionAPI;
  readonly #toolbox: Toolbox;
  readonly #pipeline: Pipeline;
  readonly #launcher = new Launcher();
  readonly #faults: string[] = [];
  #session: OpenSession | undefined;
  #stderr = "";
  #compacting: Promise<unknown> | undefined;
  #redraw: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    this.#pipeline = new Pipeline(pi, {
      patch: (messages) => this.#patch(messages),
      anchor: (payload, stamp) => this.#anchor(payload, stamp),
    });
    this.#toolbox = new Toolbox(pi, (id, name, args, signal, ctx) => {
      // A fork may call `recall` too.
      const mayLeaveSession = name === "recall" || name === "fork";
      if (mayLeaveSession && "episodes" in pi.getSettings()) offerSessions(this, ctx);
      return this.job((root, job) => root.hooks.callTool(job, id, name, pack(args)), signal, ctx);
    });
  }

  async open(ctx: ExtensionContext): Promise<void> {
    this.#leaveSession();
    this.#pipeline.join(ctx);
    this.#session = {
      ctx,
      rows: new Rows(ctx.sessionManager),
      files: new Files(ctx.sessionManager.getSessionFile()),
      stopReusingProjections: reuseProjections(ctx.sessionManager),
    };
    this.call(() => {});
    await this.#compacting;
  }

  async close(): Promise<void> {
    this.#leaveSession();
    await this.#launcher.close();
  }

  #leaveSession(): void {
    this.#pipeline.leave();
    clearTimeout(this.#redraw);
    this.#redraw = undefined;
    this.#session?.instance?.work.end(FAILED);
    this.#session?.files.close();
    this.#session?.stopReusingProjections();
    this.#session = undefined;
  }

  branchChanged(): void {
    this.#session?.rows.takeAll();
    this.call((root) => root.hooks.branchChanged());
  }

  /** After a trap the call is tried once on a new instance. If that fails too, pi goes on without us. */
  call<Result>(act: (root: Root, work: Work) => Result, attempts = 2): Result | undefined {
    const session = this.#session;
    if (!session || attempts === 0 || this.#faults.length >= MOST_TRAPS) return undefined;
    try {
      const { root, work } = (session.instance ??= this.#start(session));
      return act(root, work);
    } catch (error) {
      this.#recover(session, error);
      return this.call(act, attempts - 1);
    }
  }

  /** For exports that may refuse: the words of the answer, and whether they are a refusal. */
  command(act: (root: Root) => string): { text: string; refused: boolean } {
    const answer = this.call((root) => {
      try {
        return { text: act(root), refused: false };
      } catch (error) {
        // jco throws the error of a result as it is, and a trap as an Error.
        if (typeof error !== "string") throw error;
        return { text: error, refused: true };
      }
    });
    return answer ?? { text: "pi-pleat is not running.", refused: true };
  }

  async job(
    start: (root: Root, job: number) => void,
    signal?: AbortSignal,
    tool?: ExtensionToolContext,
  ): Promise<Waiting.Reply> {
    const { promise, resolve } = Promise.withResolvers<Waiting.Reply>();
    const started = this.call((root, work) => {
      const job = work.addJob({ finish: resolve, tool });
      start(root, job);
      return { job, work };
    }, 1);
    if (!started) return FAILED;
    if (!started.work.jobs.has(started.job)) return promise;
    const cancel = (): void =>
      this.call((root, work) => (work === started.work ? root.hooks.cancel(started.job) : undefined));
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    return promise.finally(() => signal?.removeEventListener("abort", cancel));
  }

  #patch(messages: ContextEvent["messages"]): ContextEvent["messages"] {
    if (!this.call((root) => root.hooks.requestStarts())) return messages;
    return this.call((root) => applyPatches(messages, root.hooks.patchRequest(messages.map(toKey)))) ?? messages;
  }

  #anchor(payload: unknown, stamp: number | undefined): void {
    moveAnchor(payload, (outline) => this.call((root) => root.hooks.placeAnchor(outline, stamp)));
    addBreakpoints(payload, (outline, model) => this.call((root) => root.hooks.placeBreakpoints(outline, model)));
  }

  #start({ ctx, rows, files }: OpenSession): { root: Root; work: Work } {
    const pi = this.#pi;
    const work = new Work((ticket, outcome) => this.call((root) => root.hooks.resume(ticket, outcome), 1));
    // A new instance would repeat what the first one said as it opened.
    let muted = this.#faults.length > 0;
    const notify = (level: User.Level, text: string): void => (muted ? undefined : tell(ctx, level, text));
    const ports = {
      session: sessionPort(pi, ctx, rows, (ended) => (this.#compacting = ended)),
      git: gitPort(ctx.cwd, work, this.#launcher),
      workspace: workspacePort(ctx.cwd),
      model: modelPort(pi, ctx, work, {
        prompt: () => this.prompt,
        hooks: (stamp) => this.#pipeline.sideHooks(stamp),
      }),
      tools: this.#toolbox.port(work),
      storage: files.port,
      user: userPort(pi, ctx, notify, () => this.#redrawSoon(ctx)),
      waiting: work.port,
    };
    const root = instantiate(ports, (text) => (this.#stderr += text));
    root.hooks.open(ctx.cwd, homedir(), ctx.hasUI && !muted);
    if (ctx.mode === "tui") root.hooks.hostDrawsFolds();
    muted = false;
    return { root, work };
  }

  #recover(session: OpenSession, error: unknown): void {
    session.instance?.work.end(FAILED);
    session.instance = undefined;
    const panic = this.#stderr
      .split("note:")[0]
      ?.replace(/[\s\p{Cc}]+/gu, " ")
      .trim()
      .slice(0, 300);
    const cause = panic || String(error);
    this.#stderr = "";
    if (!this.#faults.includes(cause)) {
      tell(session.ctx, "warning", `pi-pleat hit an internal fault and restarted from the session log: ${cause}`);
    }
    if (this.#faults.push(cause) === MOST_TRAPS)
      tell(session.ctx, "warning", "pi-pleat keeps failing, and is off until /reload.");
  }

  #redrawSoon(ctx: ExtensionContext): void {
    if (!ctx.hasUI) return;
    this.#redraw ??= setTimeout(() => {
      this.#redraw = undefined;
      try {
        for (const draw of this.onRedraw) draw(ctx);
      } catch {
        // An embedder may dispose of a session without shutting it down, and its context then throws.
      }
    }).unref();
  }
}
