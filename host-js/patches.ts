// Makes a request show what the session does not store: pending edits, and the stamps of prompts.

import type { ContextEvent } from "@earendil-works/pi-coding-agent";
import { textBlock, toBlocks } from "./blocks.ts";
import type { Hooks } from "./wit.ts";

type Message = ContextEvent["messages"][number];

export function toKey(message: Message): Hooks.MessageKey {
  const tag =
    message.role === "toolResult"
      ? message.toolCallId
      : message.role === "custom"
        ? message.customType
        : message.timestamp;
  return { role: message.role, tag: String(tag ?? "") };
}

/** Prompts are stored as they were typed, with their stamps beside them. An edited one has its stamp already. */
export function addSuffixes(messages: Message[]): Message[] {
  return messages.map((message) => {
    if (message.role !== "user") return message;
    const suffix = (message as { pleat?: { suffix?: unknown } }).pleat?.suffix;
    if (!Array.isArray(suffix) || !suffix.every((text) => typeof text === "string")) return message;
    const content = toBlocks(message.content);
    if (content.some((block) => block.type === "text" && block.text === suffix.at(-1))) return message;
    return { ...message, content: [...content, ...suffix.map(textBlock)] };
  });
}

export function applyPatches(messages: Message[], patches: Hooks.Patch[]): Message[] {
  const places = [...messages, undefined].map((message) => ({ before: [] as Message[], message }));
  for (const { tag, val } of patches) {
    const place = places[tag === "remove" ? val : val[0]]!;
    if (tag === "insert") place.before.push(JSON.parse(val[1]));
    else place.message = tag === "remove" ? undefined : ({ ...place.message, content: JSON.parse(val[1]) } as Message);
  }
  return places.flatMap(({ before, message }) => (message ? [...before, message] : before));
}
