// Our place among the request hooks of all extensions. Any of them may mask text, so whatever we
// take from the session log goes in ahead of them all: patches, and side requests alike.

import { AsyncLocalStorage } from "node:async_hooks";
import type { ProviderHeaders } from "@earendil-works/pi-ai";
import type { ContextEvent, ExtensionAPI, ExtensionContext, ExtensionRunner } from "@earendil-works/pi-coding-agent";
import { ChangeWatch } from "./change-watch.ts";
import { addSuffixes } from "./patches.ts";
import { tell } from "./ports/user.ts";
import { findRunner } from "./runner.ts";

type Message = ContextEvent["messages"][number];

export interface OwnHooks {
  /** One of the session's own requests starts. Returns its messages with the pending edits made. */
  patch(messages: Message[]): Message[];
  /** `stamp` is undefined for the session's own requests. */
  anchor(payload: unknown, stamp: number | undefined): void;
}

/** What one side request has to pass through. */
export interface SideHooks {
  context(messages: Message[]): Promise<Message[]>;
  payload(payload: unknown): Promise<unknown>;
  headers(headers: ProviderHeaders): Promise<ProviderHeaders>;
}

const UNPATCHED =
  "pi-pleat cannot reach this pi's request hooks, and another extension changes requests. " +
  "So ask and fork are off, and a fold takes effect only once it is stored.";

export class Pipeline {
  readonly #pi: ExtensionAPI;
  readonly #own: OwnHooks;
  /** Set while hooks run for a side request, of which several may be under way. */
  readonly #side = new AsyncLocalStorage<{ stamp: number }>();
  #runner: ExtensionRunner | undefined;
  #watch: ChangeWatch | undefined;
  #undo: (() => void)[] = [];

  constructor(pi: ExtensionAPI, own: OwnHooks) {
    this.#pi = pi;
    this.#own = own;
  }

  join(ctx: ExtensionContext): void {
    this.leave();
    this.#runner = findRunner(ctx);
    if (this.#runner) this.#patchAheadOfHooks(this.#runner);
    else this.#patchAmongHooks();
    this.#undo.push(
      this.#pi.on("before_provider_request", ({ payload }) => {
        this.#own.anchor(payload, this.#side.getStore()?.stamp);
        this.#watch?.payloadBuilt(payload);
      }),
    );
  }

  leave(): void {
    for (const undo of this.#undo.splice(0)) undo();
    this.#runner = undefined;
    this.#watch = undefined;
    this.#side.disable();
  }

  /** Undefined if the request would miss a hook that is known to matter. */
  sideHooks(stamp: number): SideHooks | undefined {
    const runner = this.#runner;
    if (runner) {
      return {
        context: (messages) => this.#side.run({ stamp }, () => runner.emitContext(messages)),
        payload: (payload) => this.#side.run({ stamp }, () => runner.emitBeforeProviderRequest(payload)),
        headers: (headers) => runner.emitBeforeProviderHeaders(headers),
      };
    }
    if (!this.#watch || this.#watch.seen) return undefined;
    return {
      context: async (messages) => messages,
      payload: async (payload) => this.#own.anchor(payload, stamp),
      headers: async (headers) => headers,
    };
  }

  /**
   * No event would do. `context` follows the load order, and a change there makes pi merge its system
   * messages, and so change the prefix. `context_with_system` comes after every `context` hook.
   */
  #patchAheadOfHooks(runner: ExtensionRunner): void {
    const { emitContext } = runner;
    runner.emitContext = (messages) =>
      emitContext.call(runner, this.#side.getStore() ? messages : addSuffixes(this.#own.patch(messages)));
    this.#undo.push(() => (runner.emitContext = emitContext));
  }

  /** Earlier hooks miss these patches, so they end once another extension is seen to change a request. */
  #patchAmongHooks(): void {
    const watch = (this.#watch = new ChangeWatch());
    let warned = false;
    this.#undo.push(
      this.#pi.on("context_with_system", ({ messages }, ctx) => {
        watch.received(messages, ctx.sessionManager.buildSessionProjection().messages);
        const patched = addSuffixes(this.#own.patch(messages));
        if (!watch.seen) {
          watch.passedOn(patched);
          return { messages: patched };
        }
        if (!warned) tell(ctx, "warning", UNPATCHED);
        warned = true;
        return { messages: addSuffixes(messages) };
      }),
      this.#pi.on("message_end", ({ message }) => {
        if (message.role === "assistant") watch.answered();
      }),
    );
  }
}
