// The providers that the loopback server stands in for: at least one on each of pi's chat adapters.

import type { Json } from "./blocks.ts";
import * as rules from "./rules.ts";
import type { Api } from "./wire.ts";

export interface Service {
  api: Api;
  /** The model in pi's own catalogue. A local server has none. */
  catalogue?: { provider: string; id: string };
  /** Dummy credentials for models.json, where any key will not do. */
  credentials?: Json;
  rules: rules.Rule[];
  /** A thinking block is valid only over the prefix that it was signed on. */
  bindsThinking?: boolean;
  /** A larger request gets a 413. */
  mostBytes?: number;
}

const ANTHROPIC_MOST_BYTES = 32 * 1024 * 1024;

const ALL = [rules.resultsFollowCalls, rules.endsWithUserOrTool];
const MISTRAL = [...ALL, rules.noUserAfterTool, rules.callIdsMatch(/^[a-zA-Z0-9]{9}$/)];
const RESPONSES = [...ALL, rules.reasoningItemsPair, rules.grammarCallsHaveInput];
const GEMINI = [...ALL, rules.callsFollowUserOrTool];
const BEDROCK = [...ALL, rules.startsWithUser, rules.toolsAreConfigured, rules.callIdsMatch(/^[\w-]{1,64}$/)];

/** Codex reads the account from its key, which it takes for a JWT. */
const CODEX_CLAIMS = { "https://api.openai.com/auth": { chatgpt_account_id: "dummy" } };

export const SERVICES = {
  claude: {
    api: "anthropic-messages",
    catalogue: { provider: "anthropic", id: "claude-opus-5-5" },
    rules: ALL,
    mostBytes: ANTHROPIC_MOST_BYTES,
    bindsThinking: true,
  },
  haiku: {
    api: "anthropic-messages",
    catalogue: { provider: "anthropic", id: "claude-haiku-4-5" },
    rules: [...ALL, rules.openLoopStartsWithThinking],
    mostBytes: ANTHROPIC_MOST_BYTES,
  },
  bedrock: {
    api: "bedrock-converse-stream",
    catalogue: { provider: "amazon-bedrock", id: "us.anthropic.claude-opus-5-5" },
    rules: BEDROCK,
    bindsThinking: true,
  },
  mistral: {
    api: "mistral-conversations",
    catalogue: { provider: "mistral", id: "mistral-medium-latest" },
    rules: MISTRAL,
  },
  template: { api: "openai-completions", rules: [...ALL, rules.rolesAlternate] },
  deepseek: {
    api: "openai-completions",
    catalogue: { provider: "deepseek", id: "deepseek-v4-pro" },
    rules: [...ALL, rules.callsKeepReasoning],
  },
  openai: { api: "openai-responses", catalogue: { provider: "openai", id: "gpt-6-sol" }, rules: RESPONSES },
  azure: { api: "azure-openai-responses", catalogue: { provider: "azure", id: "gpt-6-sol" }, rules: RESPONSES },
  codex: {
    api: "openai-codex-responses",
    catalogue: { provider: "openai-codex", id: "gpt-6-sol" },
    credentials: { apiKey: `dummy.${btoa(JSON.stringify(CODEX_CLAIMS))}.dummy` },
    rules: RESPONSES,
  },
  gemini: {
    api: "google-generative-ai",
    catalogue: { provider: "google", id: "gemini-3.1-pro-preview" },
    rules: [...GEMINI, rules.firstCallsAreSigned],
  },
  vertex: {
    api: "google-vertex",
    catalogue: { provider: "google-vertex", id: "gemini-3.1-pro-preview" },
    rules: [...GEMINI, rules.firstCallsAreSigned],
  },
  // On this adapter pi itself signs a step that has no signature.
  interactions: {
    api: "google-interactions",
    catalogue: { provider: "google-ai-ultra", id: "gemini-4-carbon" },
    credentials: { authHeader: true },
    rules: GEMINI,
  },
  radius: { api: "pi-messages", catalogue: { provider: "radius", id: "kimi-k3" }, rules: ALL },
} satisfies Record<string, Service>;
