// A scripted reply as each provider streams it.

import type { Json } from "./blocks.ts";
import { frame } from "./eventstream.ts";

export type Part = { text: string } | { thinking: string } | { tool: string; args: Json; id?: string };

export interface Turn {
  parts: Part[];
  /** Numbers the request, for ids. */
  serial: number;
  signature: string;
  model: string;
  /** Tools that take bare text. */
  grammarTools: string[];
  usage: { input: number; read: number; written: number; output: number };
}

/** Ends the id of an item that OpenAI produced after reasoning, and wants back with it. */
export const REASONED = "reasoned";

export function declaredGrammarTools(body: Json): string[] {
  const added = (body.input ?? []).flatMap((item: Json) => item.tools ?? []);
  return [...(body.tools ?? []), ...added].filter((tool) => tool.type === "custom").map((tool) => tool.name);
}

const callId = (turn: Turn, part: { id?: string }, index: number): string => part.id ?? `call_${turn.serial}_${index}`;

const callsTools = (turn: Turn): boolean => turn.parts.some((part) => "tool" in part);

function anthropic(turn: Turn): Json[] {
  const { input, read, written, output } = turn.usage;
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
    output_tokens: output,
  };
  const block = (part: Part, index: number): [Json, Json[]] => {
    if ("text" in part) return [{ type: "text", text: "" }, [{ type: "text_delta", text: part.text }]];
    if ("thinking" in part)
      return [{ type: "thinking", thinking: part.thinking }, [{ type: "signature_delta", signature: turn.signature }]];
    const call = { type: "tool_use", id: part.id ?? `toolu_${turn.serial}_${index}`, name: part.tool, input: {} };
    return [call, [{ type: "input_json_delta", partial_json: JSON.stringify(part.args) }]];
  };
  return [
    { type: "message_start", message: { id: `msg_${turn.serial}`, model: turn.model, usage } },
    ...turn.parts
      .map(block)
      .flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
    { type: "message_delta", delta: { stop_reason: callsTools(turn) ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function completions(turn: Turn): Json[] {
  const delta = (part: Part, index: number): Json => {
    if ("text" in part) return { content: part.text };
    if ("thinking" in part) return { reasoning_content: part.thinking };
    const call = { name: part.tool, arguments: JSON.stringify(part.args) };
    return { tool_calls: [{ index, id: callId(turn, part, index), type: "function", function: call }] };
  };
  const usage = { prompt_tokens: turn.usage.input, completion_tokens: turn.usage.output };
  return [
    ...turn.parts.map((part, index) => ({ choices: [{ index: 0, delta: delta(part, index) }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: callsTools(turn) ? "tool_calls" : "stop" }], usage },
  ];
}

function mistral(turn: Turn): Json[] {
  const nineCharacters = (index: number): string => `${turn.serial}x${index}`.padStart(9, "0");
  const parts = turn.parts.map((part, index) => ("tool" in part ? { id: nineCharacters(index), ...part } : part));
  const chunks = completions({ ...turn, parts });
  for (const { choices } of chunks) {
    const text = choices[0].delta.reasoning_content;
    if (text) choices[0].delta = { content: [{ type: "thinking", thinking: [{ type: "text", text }] }] };
  }
  return chunks;
}

function responses(turn: Turn): Json[] {
  const mark = turn.parts.some((part) => "thinking" in part) ? `_${REASONED}` : "";
  const items = turn.parts.map((part, index): Json => {
    const id = `${turn.serial}_${index}`;
    if ("text" in part)
      return {
        type: "message",
        id: `msg_${id}${mark}`,
        role: "assistant",
        content: [{ type: "output_text", text: part.text }],
      };
    if ("thinking" in part)
      return {
        type: "reasoning",
        id: `rs_${id}`,
        summary: [{ type: "summary_text", text: part.thinking }],
        encrypted_content: `sealed_${id}`,
      };
    const call = { call_id: callId(turn, part, index), name: part.tool, status: "completed" };
    if (turn.grammarTools.includes(part.tool))
      return { ...call, type: "custom_tool_call", id: `ctc_${id}${mark}`, input: Object.values(part.args)[0] };
    return { ...call, type: "function_call", id: `fc_${id}${mark}`, arguments: JSON.stringify(part.args) };
  });
  const usage = { input_tokens: turn.usage.input, output_tokens: turn.usage.output };
  return [
    ...items.flatMap((item, output_index) =>
      ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
    ),
    { type: "response.completed", response: { id: `resp_${turn.serial}`, status: "completed", output: items, usage } },
  ];
}

function gemini(turn: Turn): Json[] {
  const firstCall = turn.parts.findIndex((part) => "tool" in part);
  const parts = turn.parts.map((part, index) => {
    if ("text" in part) return { text: part.text };
    if ("thinking" in part) return { text: part.thinking, thought: true };
    return {
      functionCall: { id: callId(turn, part, index), name: part.tool, args: part.args },
      thoughtSignature: index === firstCall ? btoa(`signed ${turn.serial}`) : undefined,
    };
  });
  const usageMetadata = { promptTokenCount: turn.usage.input, candidatesTokenCount: turn.usage.output };
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
}

function interactions(turn: Turn): Json[] {
  const step = (part: Part, index: number): { step: Json; delta: Json } => {
    if ("text" in part) return { step: { type: "model_output" }, delta: { type: "text", text: part.text } };
    if ("thinking" in part)
      return {
        step: { type: "thought", signature: btoa(`signed ${turn.serial}`) },
        delta: { type: "thought_summary", content: { type: "text", text: part.thinking } },
      };
    return {
      step: { type: "function_call", id: callId(turn, part, index), name: part.tool },
      delta: { type: "arguments_delta", arguments: JSON.stringify(part.args) },
    };
  };
  const { input, output } = turn.usage;
  const usage = { total_input_tokens: input, total_output_tokens: output, total_tokens: input + output };
  const status = callsTools(turn) ? "requires_action" : "completed";
  return [
    ...turn.parts.map(step).flatMap(({ step, delta }, index) => [
      { event_type: "step.start", index, step },
      { event_type: "step.delta", index, delta },
      { event_type: "step.stop", index },
    ]),
    { event_type: "interaction.completed", interaction: { id: `int_${turn.serial}`, status, usage } },
  ];
}

function bedrock(turn: Turn): Json[] {
  const block = (part: Part, contentBlockIndex: number): Json[] => {
    const delta = (delta: Json): Json => ({ type: "contentBlockDelta", contentBlockIndex, delta });
    const stop = { type: "contentBlockStop", contentBlockIndex };
    if ("text" in part) return [delta({ text: part.text }), stop];
    if ("thinking" in part)
      return [
        delta({ reasoningContent: { text: part.thinking } }),
        delta({ reasoningContent: { signature: turn.signature } }),
        stop,
      ];
    const start = { toolUse: { toolUseId: callId(turn, part, contentBlockIndex), name: part.tool } };
    const input = JSON.stringify(part.args);
    return [{ type: "contentBlockStart", contentBlockIndex, start }, delta({ toolUse: { input } }), stop];
  };
  return [
    { type: "messageStart", role: "assistant" },
    ...turn.parts.flatMap(block),
    { type: "metadata", usage: { inputTokens: turn.usage.input, outputTokens: turn.usage.output } },
    { type: "messageStop", stopReason: callsTools(turn) ? "tool_use" : "end_turn" },
  ];
}

function piMessages(turn: Turn): Json[] {
  const block = (part: Part, contentIndex: number): Json[] => {
    const pair = (kind: string, start: Json, end: Json): Json[] => [
      { type: `${kind}_start`, contentIndex, ...start },
      { type: `${kind}_end`, contentIndex, ...end },
    ];
    if ("text" in part) return pair("text", {}, { content: part.text });
    if ("thinking" in part) return pair("thinking", {}, { content: part.thinking });
    const toolCall = { type: "toolCall", id: callId(turn, part, contentIndex), name: part.tool, arguments: part.args };
    return pair("toolcall", { id: toolCall.id, toolName: part.tool }, { toolCall });
  };
  const { input, output } = turn.usage;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  const usage = { input, output, cacheRead: 0, cacheWrite: 0, totalTokens: input + output, cost };
  return [
    { type: "start" },
    ...turn.parts.flatMap(block),
    { type: "done", reason: callsTools(turn) ? "toolUse" : "stop", usage },
  ];
}

const ENCODERS = {
  "anthropic-messages": anthropic,
  "openai-completions": completions,
  "openai-responses": responses,
  "azure-openai-responses": responses,
  "openai-codex-responses": responses,
  "mistral-conversations": mistral,
  "google-generative-ai": gemini,
  "google-vertex": gemini,
  "google-interactions": interactions,
  "bedrock-converse-stream": bedrock,
  "pi-messages": piMessages,
};

export type Api = keyof typeof ENCODERS;

const serverSent = (event: Json): Buffer =>
  Buffer.from(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);

export function encode(api: Api, turn: Turn): { contentType: string; events: Buffer[] } {
  const events = ENCODERS[api](turn);
  return api === "bedrock-converse-stream"
    ? { contentType: "application/vnd.amazon.eventstream", events: events.map(frame) }
    : { contentType: "text/event-stream", events: events.map(serverSent) };
}
