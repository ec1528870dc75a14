// A request of any protocol as one plain series of messages, without the system prompt.

import { asBlocks, type Json } from "./blocks.ts";
import type { Api } from "./wire.ts";

export interface Call {
  id: string;
  name: string;
  /** An object, or the bare text that a grammar tool takes. */
  args: Json;
  signature?: string;
}

export type Piece = { text: string } | { reasoning: string } | { call: Call };

/** Each tool result is a message of its own. */
export interface Message {
  role: "user" | "assistant" | "tool";
  pieces: Piece[];
  resultOf?: string;
}

export const callsIn = (message: Message | undefined): Call[] =>
  message?.pieces.flatMap((piece) => ("call" in piece ? [piece.call] : [])) ?? [];

export const textIn = (message: Message): string =>
  message.pieces.flatMap((piece) => ("text" in piece ? [piece.text] : [])).join("\n");

/** The role, with the assistant's told apart by whether it calls tools. */
export function kindOf(message: Message): "user" | "tool" | "calls" | "answer" {
  if (message.role !== "assistant") return message.role;
  return callsIn(message).length > 0 ? "calls" : "answer";
}

const texts = (content: Json): Piece[] =>
  asBlocks(content).flatMap(({ text }) => (text === undefined ? [] : [{ text }]));

const result = (resultOf: string, content: Json): Message => ({ role: "tool", resultOf, pieces: texts(content) });

/** For protocols whose user turn holds the results as well. */
function splitTurn(role: string, blocks: (Piece | Message)[]): Message[] {
  const results = blocks.filter((block) => "role" in block);
  const pieces = blocks.filter((block): block is Piece => !("role" in block));
  if (role === "system") return [];
  if (role !== "user") return [{ role: "assistant", pieces }];
  return results.length > 0 && pieces.length === 0 ? results : [...results, { role, pieces }];
}

function anthropic(body: Json): Message[] {
  const read = (block: Json): (Piece | Message)[] => {
    if (block.type === "tool_result") return [result(block.tool_use_id, block.content)];
    if (block.type === "tool_use") return [{ call: { id: block.id, name: block.name, args: block.input } }];
    if (block.type === "thinking") return [{ reasoning: block.thinking }];
    if (block.type === "redacted_thinking") return [{ reasoning: block.data }];
    return texts([block]);
  };
  return body.messages.flatMap(({ role, content }: Json) => splitTurn(role, asBlocks(content).flatMap(read)));
}

/** The request that Bedrock passes on to Claude. */
export function bedrockAsAnthropic(body: Json): Json {
  const convert = ({ text, toolUse, toolResult, reasoningContent }: Json): Json[] => {
    if (toolUse) return [{ type: "tool_use", id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input }];
    if (toolResult)
      return [{ type: "tool_result", tool_use_id: toolResult.toolUseId, content: toolResult.content.flatMap(convert) }];
    const reasoning = reasoningContent?.reasoningText;
    if (reasoning) return [{ type: "thinking", thinking: reasoning.text, signature: reasoning.signature }];
    return text === undefined ? [] : [{ type: "text", text }];
  };
  return {
    tools: body.toolConfig?.tools,
    system: body.system?.flatMap(convert),
    messages: body.messages.map(({ role, content }: Json) => ({ role, content: content.flatMap(convert) })),
  };
}

function completions(body: Json): Message[] {
  return body.messages.flatMap((message: Json): Message[] => {
    if (message.role === "tool") return [result(message.tool_call_id, message.content)];
    if (message.role !== "user" && message.role !== "assistant") return [];
    const reasoning = message.reasoning_content ? [{ reasoning: message.reasoning_content }] : [];
    const calls = (message.tool_calls ?? []).map(({ id, function: called }: Json) => ({
      call: { id, name: called.name, args: JSON.parse(called.arguments) },
    }));
    return [{ role: message.role, pieces: [...reasoning, ...texts(message.content), ...calls] }];
  });
}

/** For protocols that list a response's pieces one by one. Reasoning opens a response. */
function gather(items: (Piece | Message)[]): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    const last = messages.at(-1);
    if ("role" in item) messages.push(item);
    else if (last?.role === "assistant" && !("reasoning" in item)) last.pieces.push(item);
    else messages.push({ role: "assistant", pieces: [item] });
  }
  return messages;
}

function responses(body: Json): Message[] {
  const read = (item: Json): (Piece | Message)[] => {
    const { type, role, call_id: id, name } = item;
    if (type === "reasoning") return [{ reasoning: item.encrypted_content }];
    if (type === "function_call") return [{ call: { id, name, args: JSON.parse(item.arguments) } }];
    if (type === "custom_tool_call") return [{ call: { id, name, args: item.input } }];
    if (type === "function_call_output" || type === "custom_tool_call_output") return [result(id, item.output)];
    if (role === "user") return [{ role, pieces: texts(item.content) }];
    return role === "assistant" ? texts(item.content) : [];
  };
  return gather(body.input.flatMap(read));
}

function gemini(body: Json): Message[] {
  const read = (part: Json): (Piece | Message)[] => {
    const { functionCall: call, functionResponse: reply } = part;
    if (call) return [{ call: { id: call.id, name: call.name, args: call.args, signature: part.thoughtSignature } }];
    if (reply) return [result(reply.id, reply.response.output ?? reply.response.error)];
    return part.thought ? [{ reasoning: part.text }] : texts([part]);
  };
  return body.contents.flatMap(({ role, parts }: Json) => splitTurn(role, parts.flatMap(read)));
}

function interactions(body: Json): Message[] {
  const read = (step: Json): (Piece | Message)[] => {
    if (step.type === "user_input") return [{ role: "user", pieces: texts(step.content) }];
    if (step.type === "thought") return [{ reasoning: step.signature ?? "" }];
    if (step.type === "function_call") return [{ call: { id: step.id, name: step.name, args: step.arguments } }];
    return step.type === "function_result" ? [result(step.call_id, step.result)] : texts(step.content);
  };
  return gather(body.input.flatMap(read));
}

function piMessages(body: Json): Message[] {
  const read = (block: Json): Piece[] => {
    if (block.type === "toolCall") return [{ call: { id: block.id, name: block.name, args: block.arguments } }];
    return block.type === "thinking" ? [{ reasoning: block.thinking }] : texts([block]);
  };
  return body.context.messages.flatMap(({ role, content, toolCallId }: Json) =>
    role === "toolResult" ? [result(toolCallId, content)] : splitTurn(role, asBlocks(content).flatMap(read)),
  );
}

const READERS: Record<Api, (body: Json) => Message[]> = {
  "anthropic-messages": anthropic,
  "bedrock-converse-stream": (body) => anthropic(bedrockAsAnthropic(body)),
  "openai-completions": completions,
  "mistral-conversations": completions,
  "openai-responses": responses,
  "azure-openai-responses": responses,
  "openai-codex-responses": responses,
  "google-generative-ai": gemini,
  "google-vertex": gemini,
  "google-interactions": interactions,
  "pi-messages": piMessages,
};

export const conversation = (api: Api, body: Json): Message[] => READERS[api](body);
