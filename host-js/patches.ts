// Makes a request show the edits that the session has not stored yet.

import type { ContextEvent } from "@earendil-works/pi-coding-agent";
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

export function applyPatches(messages: Message[], patches: Hooks.Patch[]): Message[] {
  const places = [...messages, undefined].map((message) => ({ before: [] as Message[], message }));
  for (const { tag, val } of patches) {
    const place = places[tag === "remove" ? val : val[0]]!;
    if (tag === "insert") place.before.push(JSON.parse(val[1]));
    else place.message = tag === "remove" ? undefined : ({ ...place.message, content: JSON.parse(val[1]) } as Message);
  }
  return places.flatMap(({ before, message }) => (message ? [...before, message] : before));
}
