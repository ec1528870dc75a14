// Lists the blocks of an Anthropic, Bedrock or Chat Completions payload for the guest, and moves a
// cache breakpoint where it says. A Responses payload gets breakpoints of its own kind. Any other is left alone.

import { pack } from "./pack.ts";
import type { Hooks } from "./wit.ts";

interface Block {
  role?: string;
  text?: string;
  content?: string | Block[] | null;
  toolResult?: Block;
  tool_calls?: Block[];
  cache_control?: object;
  cachePoint?: object;
  prompt_cache_breakpoint?: object;
}

/** A block, and the list that it is in. A message whose content is a plain string is its own block. */
interface Place {
  role: string;
  block: Block;
  list: Block[];
  marker: object | undefined;
}

/** Enough for any stamp. */
const TAIL = 14;

export function moveAnchor(payload: unknown, choose: (outline: Uint8Array) => Hooks.AnchorMove | undefined): void {
  const { tools, system, messages } = (payload ?? {}) as Record<string, unknown>;
  if (!isObjects(messages)) return;
  const places: Place[] = [];
  const add = (role: string, list: unknown): void => {
    if (!isObjects(list)) return;
    list.forEach((block, at) => {
      if (!block.cachePoint)
        places.push({ role, block, list, marker: block.cache_control ?? list[at + 1]?.cachePoint });
    });
  };
  add("tools", tools);
  add("system", system);
  for (const message of messages) {
    add(message.role ?? "", typeof message.content === "string" ? [message] : message.content);
    add(message.role ?? "", message.tool_calls);
  }
  const last = places.findLast((place) => place.marker);
  const move =
    last &&
    choose(
      pack(places.map(({ role, block, marker }) => [role, Boolean(marker), role === "assistant" ? "" : tail(block)])),
    );
  if (!move) return;
  if (move.remove !== undefined) delete places[move.remove]?.block.cache_control;
  const { block, list } = places[move.add]!;
  if (!last.block.cache_control) list.splice(list.indexOf(block) + 1, 0, { cachePoint: last.marker });
  else if (block.role) block.content = [{ type: "text", text: block.content, cache_control: last.marker } as Block];
  else block.cache_control = last.marker;
}

export function addBreakpoints(
  payload: unknown,
  choose: (outline: Uint8Array, modelId: string) => Iterable<number> | undefined,
): void {
  const { input, model, max_output_tokens, prompt_cache_options } = (payload ?? {}) as Record<string, unknown>;
  if (!isObjects(input) || typeof model !== "string") return;
  // pi leaves the cap out for a ChatGPT token, which refuses cache fields too, and turns caching off by the mode.
  if (max_output_tokens === undefined || (prompt_cache_options as { mode?: string })?.mode === "explicit") return;
  const blocks = input.flatMap(({ role, content }) => (role === "user" && isObjects(content) ? content : []));
  const outline = blocks.map((block) => ["user", Boolean(block.prompt_cache_breakpoint), tail(block)]);
  for (const at of choose(pack(outline), model) ?? []) blocks[at]!.prompt_cache_breakpoint = { mode: "explicit" };
}

function isObjects(list: unknown): list is Block[] {
  return Array.isArray(list) && list.every((item) => typeof item === "object" && item !== null);
}

function tail(block: Block | undefined): string {
  const inner = block?.text ?? (block?.toolResult ?? block)?.content;
  return typeof inner === "string" ? inner.slice(-TAIL) : Array.isArray(inner) ? tail(inner.at(-1)) : "";
}
