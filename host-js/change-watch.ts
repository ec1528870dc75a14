// Notices that another extension changes the session's requests, where its hooks are out of reach.
// It cannot see a payload hook that runs after ours and returns a new payload.

import type { ContextEvent } from "@earendil-works/pi-coding-agent";

type Message = ContextEvent["messages"][number];

export class ChangeWatch {
  #seen = false;
  #texts: string[] = [];
  #payload: unknown;

  get seen(): boolean {
    return this.#seen;
  }

  /** Shows what the hooks before ours did. */
  received(messages: Message[], logged: Message[]): void {
    this.#seen ||= JSON.stringify(messages) !== JSON.stringify(logged);
  }

  passedOn(messages: Message[]): void {
    this.#texts = messages.flatMap(verbatimTexts);
    this.#payload = undefined;
  }

  payloadBuilt(payload: unknown): void {
    this.#payload = payload;
  }

  /** Shows what the hooks after ours did: by now they have all had their turn. */
  answered(): void {
    if (this.#seen || this.#payload === undefined) return;
    const sent = JSON.stringify(this.#payload);
    this.#seen = this.#texts.some((text) => !sent.includes(JSON.stringify(text).slice(1, -1)));
  }
}

/** The texts that every adapter sends as they are, but for space at their ends. */
function verbatimTexts(message: Message): string[] {
  if (message.role !== "user" && message.role !== "toolResult") return [];
  const { content } = message;
  const texts = typeof content === "string" ? [content] : content.map((block) => ("text" in block ? block.text : ""));
  return texts.filter((text) => text.isWellFormed()).map((text) => text.trim());
}
