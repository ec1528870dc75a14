// Stands in for CliffCompaction's command. Over the threshold, it drops all but the newest tool result.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { asBlocks, type Json, tokensOf } from "./blocks.ts";

const flag = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    version: { type: "boolean" },
    host: flag,
    port: flag,
    threshold: flag,
    "anthropic-upstream": flag,
    "openai-upstream": flag,
  },
});

function shorten(request: string): string {
  if (tokensOf(request) <= Number(values.threshold)) return request;
  const body = JSON.parse(request);
  const blocks: Json[] = body.messages.flatMap((message: Json) => asBlocks(message.content));
  for (const result of blocks.filter(({ type }) => type === "tool_result").slice(0, -1)) result.content = "(dropped)";
  return JSON.stringify(body);
}

function serve(): void {
  const upstream = values["anthropic-upstream"]!;
  assert.deepEqual([positionals, values.host, values["openai-upstream"]], [["serve"], "127.0.0.1", upstream]);
  assert.equal(new URL(upstream).hostname, "127.0.0.1");
  assert.equal(process.env.CLIFF_SHADOW, undefined);
  createServer(async (request, response) => {
    if (request.url === "/__cliff__/status") return void response.end("{}");
    const reply = await fetch(upstream + request.url, { method: "POST", body: shorten(await text(request)) });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type")! }).end(await reply.text());
  }).listen(Number(values.port), values.host);
}

if (values.version) console.log("cliffcompaction stand-in");
else serve();
