// Each of the loopback provider's rules accepts a valid request and rejects an invalid one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { flatten, rejection } from "../rig/blocks.ts";
import { conversation } from "../rig/conversation.ts";
import * as rules from "../rig/rules.ts";
import { SERVICES } from "../rig/services.ts";
import { place } from "./kit.js";

function rule(name, check, { api, accepts, rejects }) {
  test(name, () => {
    const verdict = (body) => check({ body, messages: conversation(api, body) });
    for (const body of accepts) assert.equal(verdict(body), undefined, JSON.stringify(body));
    for (const body of rejects) assert.equal(typeof verdict(body), "string", JSON.stringify(body));
  });
}

{
  const api = "openai-completions";
  const chat = (...messages) => ({ messages });
  const user = { role: "user", content: "hi" };
  const answer = { role: "assistant", content: "done" };
  const calls = { role: "assistant", tool_calls: [{ id: "a", function: { name: "run", arguments: "{}" } }] };
  const result = { role: "tool", tool_call_id: "a", content: "out" };
  const valid = chat(user, calls, result, answer, user);

  rule("every call has its result, and every result its call", rules.resultsFollowCalls, {
    api,
    accepts: [valid],
    rejects: [
      chat(user, calls),
      chat(user, result),
      chat(user, calls, user, result),
      chat(user, calls, result, result),
    ],
  });
  rule("the assistant does not speak last", rules.endsWithUserOrTool, {
    api,
    accepts: [valid, chat(user, calls, result)],
    rejects: [chat(user, answer)],
  });
  rule("Mistral: no user straight after a tool", rules.noUserAfterTool, {
    api,
    accepts: [valid],
    rejects: [chat(user, calls, result, user)],
  });
  rule("Mistral and Bedrock: the format of ids", rules.callIdsMatch(/^a$/), {
    api,
    accepts: [valid],
    rejects: [chat(user, { ...calls, tool_calls: [{ ...calls.tool_calls[0], id: "call_1" }] })],
  });
  rule("strict templates: user and assistant alternate, calls aside", rules.rolesAlternate, {
    api,
    accepts: [valid],
    rejects: [chat(user, user), chat(user, calls, result, user), chat(user, answer, answer, user)],
  });
  rule("DeepSeek: reasoning comes back with calls", rules.callsKeepReasoning, {
    api,
    accepts: [chat(user, { ...calls, reasoning_content: "hmm" }, result, answer, user)],
    rejects: [valid, chat(user, { ...calls, reasoning_content: "" }, result)],
  });
}

{
  const api = "openai-responses";
  const items = (...input) => ({ input, tools: [{ type: "custom", name: "codemode" }] });
  const user = { role: "user", content: "hi" };
  const reasoning = { type: "reasoning", id: "rs_1_0" };
  const call = (id) => ({ type: "function_call", id, name: "run", arguments: "{}" });
  const script = (input) => ({ type: "custom_tool_call", name: "codemode", input });

  rule("OpenAI Responses: a reasoning item and its following item go together", rules.reasoningItemsPair, {
    api,
    accepts: [items(user, reasoning, call("fc_1_1_reasoned"), call("fc_1_2_reasoned")), items(user, call("fc_1_0"))],
    rejects: [items(reasoning, user), items(user, call("fc_1_1_reasoned")), items(reasoning, call("fc_1_2_reasoned"))],
  });
  rule("OpenAI Responses: a grammar tool's call has its text", rules.grammarCallsHaveInput, {
    api,
    accepts: [items(user, script("return 1"), call("fc_1_0"))],
    rejects: [items(user, script("")), items(user, script()), items(user, { ...call("fc_1_0"), name: "codemode" })],
  });
}

{
  const api = "google-generative-ai";
  const turns = (...contents) => ({ contents });
  const model = (...parts) => ({ role: "model", parts });
  const user = { role: "user", parts: [{ text: "hi" }] };
  const unsigned = { functionCall: { id: "a", name: "run", args: {} } };
  const signed = { ...unsigned, thoughtSignature: "c2ln" };
  const result = { role: "user", parts: [{ functionResponse: { id: "a", response: { output: "out" } } }] };

  rule("Gemini: the first call of each step in this turn is signed", rules.firstCallsAreSigned, {
    api,
    accepts: [turns(user, model(signed, unsigned), result), turns(user, model(unsigned), result, user)],
    rejects: [
      turns(user, model(unsigned, signed), result),
      turns(user, model(signed), result, model(unsigned), result),
    ],
  });
  rule("Gemini: calls follow the user or a result", rules.callsFollowUserOrTool, {
    api,
    accepts: [turns(user, model(signed), result, model(signed), result)],
    rejects: [turns(model(signed), result), turns(user, model({ text: "done" }), model(signed), result)],
  });
}

{
  const api = "bedrock-converse-stream";
  const user = { role: "user", content: [{ text: "hi" }] };
  const calls = { role: "assistant", content: [{ toolUse: { toolUseId: "a", name: "run", input: {} } }] };
  const result = { role: "user", content: [{ toolResult: { toolUseId: "a", content: [{ text: "out" }] } }] };

  rule("Bedrock: the user speaks first", rules.startsWithUser, {
    api,
    accepts: [{ messages: [user, calls, result] }],
    rejects: [{ messages: [calls, result] }],
  });
  rule("Bedrock: past calls need a tool configuration", rules.toolsAreConfigured, {
    api,
    accepts: [{ messages: [user] }, { messages: [user, calls, result], toolConfig: { tools: [] } }],
    rejects: [{ messages: [user, calls, result] }],
  });
}

{
  const thinkingOn = (...messages) => ({ thinking: { type: "enabled" }, messages });
  const user = { role: "user", content: "hi" };
  const thinking = { type: "thinking", thinking: "hmm", signature: "of another prefix" };
  const calls = (...first) => ({ role: "assistant", content: [...first, { type: "tool_use", id: "a", input: {} }] });
  const result = { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: "out" }] };

  rule("older Claude: the open tool loop starts with thinking", rules.openLoopStartsWithThinking, {
    api: "anthropic-messages",
    accepts: [thinkingOn(user, calls(thinking), result, calls(), result), { messages: [user, calls(), result] }],
    rejects: [thinkingOn(user, calls(), result, calls(thinking), result)],
  });
  test("older Claude: thinking needs a signature, over any prefix", () => {
    const verdict = (block) => rejection(flatten(thinkingOn(user, calls(block), result)), { bindsThinking: false });
    assert.equal(verdict(thinking), undefined);
    assert.match(verdict({ ...thinking, signature: "" }), /signature/);
  });
}

test("Anthropic: a request over 32 MB gets a 413", async (t) => {
  const { provider } = await place(t, { service: SERVICES.claude });
  const post = async (megabytes) => {
    const body = JSON.stringify({ messages: [{ role: "user", content: "hi" }] }).padEnd(megabytes * 1024 * 1024);
    return (await fetch(provider.url, { method: "POST", body })).status;
  };
  provider.fallback = [{ text: "Hello." }];
  assert.deepEqual([await post(32), await post(33)], [200, 413]);
  assert.match(provider.rejected.pop(), /maximum size/);
});
