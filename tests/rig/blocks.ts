// An Anthropic request as the flat series of blocks that caching and signatures work on.

import { hash } from "node:crypto";

/** Provider payloads are open-ended JSON. */
export type Json = any;

const CHARS_PER_TOKEN = 3;
const IMAGE_TOKENS = 1600;

export interface Block {
  role: string;
  /** The index of its message; -1 for tools and the system prompt. */
  message: number;
  value: Json;
  texts: string[];
  tokens: number;
  /** Of everything up to and including it. */
  prefix: string;
}

export const tokensOf = (text: string): number => Math.ceil(text.length / CHARS_PER_TOKEN);

export const asBlocks = (content: Json): Json[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);

export function strings(value: Json): string[] {
  return typeof value === "string"
    ? [value]
    : Object.values(value && typeof value === "object" ? value : {}).flatMap(strings);
}

export const isThinking = (value: Json): boolean => value.type === "thinking" || value.type === "redacted_thinking";

/** With `dropUnbound`, thinking over a changed prefix is left out, as Anthropic's `drop_block` does. */
export function flatten(body: Json, dropUnbound = false): Block[] {
  const blocks: Block[] = [];
  let start = "";
  const add = (role: string, message: number, value: Json): void => {
    if (dropUnbound && isThinking(value) && value.signature !== start) return;
    const { cache_control: _marker, ...meaning } = value;
    const inner = value.type === "tool_result" ? asBlocks(value.content) : [value];
    const texts =
      value.type === "tool_use" ? strings(value.input) : inner.map((block) => block.text ?? block.thinking ?? "");
    const sized =
      role === "tools"
        ? JSON.stringify(meaning)
        : value.type === "tool_use"
          ? JSON.stringify([value.name, value.input])
          : texts.join("");
    const tokens = tokensOf(sized) + IMAGE_TOKENS * inner.filter((block) => block.type === "image").length;
    blocks.push({
      role,
      message,
      value,
      texts,
      tokens,
      prefix: hash("sha1", `${blocks.at(-1)?.prefix}${role}${JSON.stringify(meaning)}`),
    });
  };
  for (const tool of body.tools ?? []) add("tools", -1, tool);
  for (const block of asBlocks(body.system)) add("system", -1, block);
  body.messages.forEach(({ role, content }: Json, message: number) => {
    start = blocks.at(-1)?.prefix ?? "";
    for (const block of asBlocks(content)) add(role, message, block);
  });
  return blocks;
}

/** Why Anthropic's API would reject the request, if it would. A signature here is its prefix's hash. */
export function rejection(blocks: Block[], { bindsThinking = true } = {}): string | undefined {
  if (blocks.filter((block) => block.value.cache_control).length > 4)
    return "A maximum of 4 blocks with cache_control may be provided";
  const turns = [...Map.groupBy(blocks, (block) => block.message).values()].filter((turn) => turn[0]!.message >= 0);
  const ids = (turn: Block[] | undefined, key: string): string =>
    (turn ?? [])
      .flatMap((block) => block.value[key] ?? [])
      .sort()
      .join();
  if (turns.findLast((turn) => turn[0]!.role !== "system")?.[0]?.role !== "user")
    return "The conversation must end with a user message";
  for (let at = 0; at <= turns.length; at++) {
    if (ids(turns[at - 1], "id") !== ids(turns[at], "tool_use_id"))
      return `messages.${at}: tool_use and tool_result ids do not pair`;
  }
  let start = "";
  for (const [at, { value, message }] of blocks.entries()) {
    if (blocks[at - 1]?.message !== message) start = blocks[at - 1]?.prefix ?? "";
    const inner = Array.isArray(value.content) ? value.content : [value];
    if (inner.some((block: Json) => block.type === "text" && !block.text.trim()))
      return `messages.${message}: text content blocks must be non-empty`;
    const signature = value.signature ?? value.data;
    if (isThinking(value) && (bindsThinking ? signature !== start : !signature))
      return `messages.${message}: Invalid signature in thinking block`;
  }
  return undefined;
}
