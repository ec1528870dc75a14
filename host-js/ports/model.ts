// Side requests. pi's registry skips the session's request pipeline, so what shapes the prefix is redone here.

import {
  type AnthropicMessagesCompat,
  getCurrentTools,
  getPromptCacheTtlMs,
  isRetryableAssistantError,
  type Message,
  type OpenAIResponsesCompat,
  PI_ATTRIBUTION,
} from "@earendil-works/pi-ai";
import {
  type BuildSystemPromptOptions,
  convertToLlm,
  type ExtensionAPI,
  type ExtensionContext,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { pack } from "../pack.ts";
import type { SideHooks } from "../pipeline.ts";
import { type Answering, answeringModel } from "../routing.ts";
import type { Model, PortError } from "../wit.ts";
import type { Work } from "./waiting.ts";

export interface RequestShaping {
  /** The options of the run in progress, as every extension has left them. */
  prompt(): BuildSystemPromptOptions | undefined;
  hooks(stamp: number): SideHooks | undefined;
}

/** The guest knows this code, and has the words for it. */
const HOOKS_UNREACHABLE: PortError = { tag: "failed", val: "hooks-unreachable" };

export function modelPort(pi: ExtensionAPI, ctx: ExtensionContext, work: Work, shaping: RequestShaping): typeof Model {
  return {
    current() {
      const model = answeringModel(ctx)?.model;
      if (!model) return undefined;
      const compat = (model.compat ?? {}) as AnthropicMessagesCompat;
      return {
        provider: model.provider,
        id: model.id,
        baseUrl: model.baseUrl ?? "",
        window: model.contextWindow,
        prices: model.cost,
        subscription: isSubscription(ctx, model),
        longCache: process.env.PI_CACHE_RETENTION === "long" && compat.supportsLongCacheRetention !== false,
        cacheLifeMs: getPromptCacheTtlMs(model, {}),
        appendsSystem: Boolean(compat.supportsMidConvoSystemMessages && compat.supportsMidConvoToolChanges),
      };
    },
    contextTokens: () => ctx.getContextUsage()?.tokens ?? undefined,
    complete(json, stamp) {
      const answering = answeringModel(ctx);
      if (!answering) throw { tag: "unavailable" } satisfies PortError;
      const hooks = shaping.hooks(stamp ?? 0);
      if (!hooks) throw HOOKS_UNREACHABLE;
      return work.ticket(async (signal) => {
        const messages = withRunPrompt(convertToLlm(await hooks.context(JSON.parse(json))), shaping.prompt());
        const reasoning = answering.routedThinking ?? pi.getThinkingLevel();
        const stream = ctx.modelRegistry.streamSimple(
          answering.model,
          { messages },
          {
            signal,
            sessionId: ctx.sessionManager.getSessionId(),
            reasoning: reasoning === "off" ? undefined : reasoning,
            thinkingBudgets: pi.getSettings().thinkingBudgets,
            // Either would take over the session's thread: Anthropic's, and Codex's over its WebSocket.
            disableContinuation: true,
            transport: "sse",
            identity: {
              userAgent: "detailed",
              version: VERSION,
              client: "pi-coding-agent",
              attribution: PI_ATTRIBUTION,
            },
            onPayload: hooks.payload,
            transformHeaders: hooks.headers,
          },
        );
        const message = await stream.result();
        return { tag: "model", val: { message: pack(message), retryable: isRetryableAssistantError(message) } };
      });
    },
  };
}

/** As in pi's footer: some sign-ins are billed by the token, and Kimi's plan has an API key. */
function isSubscription({ modelRegistry }: ExtensionContext, model: Answering["model"]): boolean {
  const signsInToPlan = modelRegistry.getProvider(model.provider)?.auth.oauth?.isSubscription === true;
  return model.provider === "kimi-coding" || (signsInToPlan && modelRegistry.isUsingOAuth(model));
}

/** What `model-info` has no field for. It travels with the settings. */
export function modelTerms(ctx: ExtensionContext): object | undefined {
  const model = answeringModel(ctx)?.model;
  // A router may send the next request elsewhere, so this one is the selected model's own.
  const selected = ctx.model?.compat as OpenAIResponsesCompat | undefined;
  return (
    model && {
      api: model.api,
      output: model.cost.output,
      tiers: model.cost.tiers,
      exactBreakpoints: selected?.supportsExplicitPromptCacheMode,
    }
  );
}

/** Hidden tool declarations and a forced prompt are in pi's requests, but not in its log. */
function withRunPrompt(messages: Message[], options: BuildSystemPromptOptions | undefined): Message[] {
  if (!messages.some((message) => message.role === "system")) return messages;
  const shown = (tool: { name: string }): boolean => !options?.hiddenTools?.includes(tool.name);
  const declared = messages.map((message) =>
    message.role === "system"
      ? { ...message, toolsAdded: message.toolsAdded?.filter(shown), toolsRemoved: message.toolsRemoved?.filter(shown) }
      : message,
  );
  if (options?.forceSystemPrompt === undefined) return declared;
  const head: Message = {
    role: "system",
    content: options.forceSystemPrompt,
    toolsAdded: getCurrentTools(declared),
    timestamp: 0,
  };
  return [head, ...declared.filter((message) => message.role !== "system")];
}
