// What providers demand of a request, one rule each. A rule returns why it rejects, if it does.
// Anthropic's rules on blocks and signatures are in blocks.ts.

import type { Json } from "./blocks.ts";
import { callsIn, kindOf, type Message } from "./conversation.ts";
import { declaredGrammarTools, REASONED } from "./wire.ts";

export type Rule = (request: { body: Json; messages: Message[] }) => string | undefined;

/** The responses since the user last spoke. */
const openLoop = (messages: Message[]): Message[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1).filter(({ role }) => role === "assistant");

export const resultsFollowCalls: Rule = ({ messages }) => {
  let open = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!open.delete(message.resultOf!)) return `the result of ${message.resultOf} follows no such call`;
    } else if (open.size > 0) break;
    else open = new Set(callsIn(message).map((call) => call.id));
  }
  return open.size > 0 ? `no result follows ${[...open].join()}` : undefined;
};

export const startsWithUser: Rule = ({ messages }) =>
  messages[0]?.role === "user" ? undefined : "A conversation must start with a user message";

export const endsWithUserOrTool: Rule = ({ messages }) =>
  messages.at(-1)?.role === "assistant" ? "Expected last role User or Tool but got assistant" : undefined;

export const noUserAfterTool: Rule = ({ messages }) =>
  messages.some(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool")
    ? "Unexpected role 'user' after role 'tool'"
    : undefined;

export const callIdsMatch =
  (format: RegExp): Rule =>
  ({ messages }) => {
    const odd = messages.flatMap(callsIn).find((call) => !format.test(call.id));
    return odd && `Tool call id was ${odd.id} but must match ${format}`;
  };

/** The check in Mistral's and Devstral's chat templates. */
export const rolesAlternate: Rule = ({ messages }) => {
  const spoken = messages.map(kindOf).filter((kind) => kind === "user" || kind === "answer");
  return spoken.every((kind, at) => (kind === "user") === (at % 2 === 0))
    ? undefined
    : "conversation roles must alternate user and assistant roles except for tool calls and results";
};

/** Goes by the ids that wire.ts gives: the kind, the response's number and the item's place in it. */
export const reasoningItemsPair: Rule = ({ body }) => {
  let reasonedIn: string | undefined;
  for (const [at, item] of body.input.entries()) {
    const [, response, place, mark] = item.id?.split("_") ?? [];
    if (item.type === "reasoning") {
      reasonedIn = response;
      if (!body.input[at + 1]?.id?.endsWith(`_${response}_${Number(place) + 1}_${REASONED}`))
        return `Item '${item.id}' of type 'reasoning' was provided without its required following item`;
    } else if (mark === REASONED && response !== reasonedIn) {
      return `Item '${item.id}' of type '${item.type}' was provided without its required 'reasoning' item`;
    }
  }
  return undefined;
};

export const grammarCallsHaveInput: Rule = ({ body, messages }) => {
  const tools = declaredGrammarTools(body);
  const empty = messages
    .flatMap(callsIn)
    .find(({ name, args }) => tools.includes(name) && (typeof args !== "string" || args === ""));
  return empty && `Missing required parameter 'input' in ${empty.id}`;
};

/** Gemini looks only at the current turn. */
export const firstCallsAreSigned: Rule = ({ messages }) => {
  const unsigned = openLoop(messages)
    .flatMap((step) => callsIn(step).slice(0, 1))
    .find((call) => !call.signature);
  return unsigned && `Function call ${unsigned.id} is missing a thought_signature`;
};

export const callsFollowUserOrTool: Rule = ({ messages }) =>
  messages.some((message, at) => kindOf(message) === "calls" && (messages[at - 1]?.role ?? "assistant") === "assistant")
    ? "A function call turn must come immediately after a user turn or after a function response turn"
    : undefined;

/** pi sends an empty text where the reasoning is gone. That does not count as passing it back. */
export const callsKeepReasoning: Rule = ({ messages }) =>
  messages.some((message) => kindOf(message) === "calls" && !message.pieces.some((piece) => "reasoning" in piece))
    ? "The reasoning_content in the thinking mode must be passed back to the API"
    : undefined;

/** For Claude models that think on a budget, such as Haiku 4.5. */
export const openLoopStartsWithThinking: Rule = ({ body, messages }) => {
  const first = openLoop(messages)[0]?.pieces[0];
  return body.thinking?.type === "enabled" && first && !("reasoning" in first)
    ? "When thinking is enabled, a final assistant message must start with a thinking block"
    : undefined;
};

export const toolsAreConfigured: Rule = ({ body, messages }) =>
  !body.toolConfig && messages.some(({ role }) => role === "tool")
    ? "The toolConfig field must be defined when using toolUse and toolResult content blocks"
    : undefined;
