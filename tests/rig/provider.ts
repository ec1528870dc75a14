// A scripted provider on the loopback interface. As Anthropic it rejects what Anthropic's API does,
// and bills each request against the prompt cache. As a service it applies that service's rules too.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { type Block, flatten, type Json, rejection, strings, tokensOf } from "./blocks.ts";
import { type Bill, PromptCache } from "./cache.ts";
import { bedrockAsAnthropic, conversation, type Message } from "./conversation.ts";
import type { Rule } from "./rules.ts";
import type { Service } from "./services.ts";
import { type Api, declaredGrammarTools, encode, type Part } from "./wire.ts";

const ERROR_TYPES: Record<number, string> = { 413: "request_too_large", 429: "rate_limit_error" };

export interface Request {
  body: Json;
  /** Worked out on each use. */
  readonly messages: Message[];
  /** Empty for other protocols than Anthropic's and Bedrock's. */
  blocks: Block[];
  bill: Bill;
  /** Everything that the model is shown, apart from its prompt and tools. */
  text: string;
  /** Resolves when the client has gone. */
  closed: Promise<unknown>;
}

export type Reply = Part[] | { status: number; message: string } | { cutAfter: Part[] };
export type Step = Reply | ((request: Request) => Reply | Promise<Reply>);

export const say = (text: string): Part[] => [{ text }];
export const call = (tool: string, args: Json): Part[] => [{ tool, args }];
export const think = (thinking: string, parts: Part[]): Part[] => [{ thinking }, ...parts];

export const isSummaryRequest = ({ body }: Request): boolean =>
  !body.tools && /summariz/i.test(strings(body.system).join());

export class Provider {
  /** Used up in order; then `fallback` answers. */
  readonly script: Step[] = [];
  fallback: Step = { status: 400, message: "the script has ended" };
  summary = "The earlier work, in brief.";
  readonly requests: Request[] = [];
  readonly rejected: string[] = [];
  keepsRequests = true;
  /** Off for message threads, where a request holds only what is new. */
  checksRequests = true;
  dropsUnboundThinking = false;
  now = 0;
  url = "";
  readonly api: Api;
  readonly rules: Rule[];

  readonly #cache = new PromptCache();
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  readonly #bindsThinking: boolean;
  readonly #mostBytes: number;
  #serial = 0;
  #onRequest: ((request: Request) => void) | undefined;

  constructor(as: Api | Service = "anthropic-messages", onRequest?: (request: Request) => void) {
    const service: Service = typeof as === "string" ? { api: as, rules: [], bindsThinking: true } : as;
    this.api = service.api;
    this.rules = [...service.rules];
    this.#bindsThinking = service.bindsThinking ?? false;
    this.#mostBytes = service.mostBytes ?? Infinity;
    this.#onRequest = onRequest;
  }

  get last(): Request {
    return this.requests.at(-1)!;
  }

  async listen(): Promise<this> {
    // Codex tries a WebSocket first, and falls back to server-sent events.
    this.#server.on("upgrade", (_request, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\n\r\n"));
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #read(body: Json, closed: Promise<unknown>): Request {
    const { api } = this;
    const dropsUnbound = this.#bindsThinking && this.dropsUnboundThinking;
    let blocks: Block[] = [];
    if (api === "anthropic-messages") blocks = flatten(body, dropsUnbound);
    if (api === "bedrock-converse-stream") blocks = flatten(bedrockAsAnthropic(body), dropsUnbound);
    if (this.checksRequests) this.#check(body, blocks);
    const shown =
      blocks.length > 0
        ? blocks.filter((block) => block.message >= 0).flatMap((block) => block.texts)
        : strings(body.messages ?? body.input ?? body.contents ?? body.context.messages);
    return {
      body,
      get messages() {
        return conversation(api, body);
      },
      blocks,
      bill: this.#cache.bill(blocks, this.now),
      text: shown.join("\n"),
      closed,
    };
  }

  #check(body: Json, blocks: Block[]): void {
    let refusal = blocks.length > 0 ? rejection(blocks, { bindsThinking: this.#bindsThinking }) : undefined;
    const messages = this.rules.length > 0 ? conversation(this.api, body) : [];
    for (const rule of this.rules) refusal ??= rule({ body, messages });
    if (refusal) throw new Error(refusal);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = (status: number, message: string): void => {
      const error = { type: ERROR_TYPES[status] ?? "invalid_request_error", message };
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
    };
    try {
      const bytes = await buffer(incoming);
      if (bytes.length > this.#mostBytes) {
        const message = "Request exceeds the maximum size";
        this.rejected.push(message);
        return fail(413, message);
      }
      const plain = incoming.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes;
      const body: Json = JSON.parse(plain.toString());
      const request = this.#read(body, once(response, "close"));
      if (this.keepsRequests) this.requests.push(request);
      this.#onRequest?.(request);

      const step = isSummaryRequest(request) ? say(this.summary) : (this.script.shift() ?? this.fallback);
      const reply = typeof step === "function" ? await step(request) : step;
      if ("status" in reply) return fail(reply.status, reply.message);
      const parts = "cutAfter" in reply ? reply.cutAfter : reply;
      const { tokens, read, written } = request.bill;
      const usage = {
        input: (tokens || tokensOf(JSON.stringify(body))) - read - written,
        read,
        written,
        output: tokensOf(strings(parts).join("")),
      };
      const { contentType, events } = encode(this.api, {
        parts,
        usage,
        serial: ++this.#serial,
        model: body.model,
        grammarTools: declaredGrammarTools(body),
        signature: request.blocks.at(-1)?.prefix ?? "",
      });
      response.writeHead(200, { "content-type": contentType });
      response.end(Buffer.concat("cutAfter" in reply ? events.slice(0, -1) : events));
    } catch (error) {
      this.rejected.push(String(error));
      fail(400, (error as Error).message);
    }
  }
}
