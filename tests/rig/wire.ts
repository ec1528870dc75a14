// A scripted reply as each provider streams it.

import type { Json } from "./blocks.ts";

export type Part = { text: string } | { thinking: string } | { tool: string; args: Json; id?: string };

export interface Turn {
  parts: Part[];
  /** Numbers the request, for ids. */
  serial: number;
  signature: string;
  model: string;
  usage: { input: number; read: number; written: number; output: number };
}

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
    return { tool_calls: [{ index, id: `call_${turn.serial}_${index}`, type: "function", function: call }] };
  };
  const usage = { prompt_tokens: turn.usage.input, completion_tokens: turn.usage.output };
  return [
    ...turn.parts.map((part, index) => ({ choices: [{ index: 0, delta: delta(part, index) }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: callsTools(turn) ? "tool_calls" : "stop" }], usage },
  ];
}

function responses(turn: Turn): Json[] {
  const items = turn.parts.map((part, index): Json => {
    const id = `${turn.serial}_${index}`;
    if ("text" in part)
      return {
        type: "message",
        id: `msg_${id}`,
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
    return {
      type: "function_call",
      id: `fc_${id}`,
      call_id: `call_${id}`,
      name: part.tool,
      arguments: JSON.stringify(part.args),
      status: "completed",
    };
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
  const parts = turn.parts.map((part, index) => {
    if ("text" in part) return { text: part.text };
    if ("thinking" in part) return { text: part.thinking, thought: true };
    return {
      functionCall: { id: `call_${turn.serial}_${index}`, name: part.tool, args: part.args },
      thoughtSignature: btoa(`signed ${turn.serial}`),
    };
  });
  const usageMetadata = { promptTokenCount: turn.usage.input, candidatesTokenCount: turn.usage.output };
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
}

const ENCODERS = {
  "anthropic-messages": anthropic,
  "openai-completions": completions,
  "openai-responses": responses,
  "google-generative-ai": gemini,
};

export type Api = keyof typeof ENCODERS;

export function events(api: Api, turn: Turn): string[] {
  return ENCODERS[api](turn).map(
    (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
}
