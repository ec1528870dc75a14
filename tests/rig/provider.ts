// A scripted provider on the loopback interface. As Anthropic it rejects what Anthropic's API does,
// and bills each request against the prompt cache.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Block, flatten, type Json, rejection, strings, tokensOf } from "./blocks.ts";
import { type Bill, PromptCache } from "./cache.ts";
import { type Api, events, type Part } from "./wire.ts";

export interface Request {
  body: Json;
  /** Empty for other providers than Anthropic. */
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

  readonly #cache = new PromptCache();
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  #serial = 0;
  #onRequest: ((request: Request) => void) | undefined;

  constructor(api: Api = "anthropic-messages", onRequest?: (request: Request) => void) {
    this.api = api;
    this.#onRequest = onRequest;
  }

  get last(): Request {
    return this.requests.at(-1)!;
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = (status: number, message: string): void => {
      const error = { type: status === 429 ? "rate_limit_error" : "invalid_request_error", message };
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
    };
    try {
      const body: Json = await json(incoming);
      const blocks = this.api === "anthropic-messages" ? flatten(body, this.dropsUnboundThinking) : [];
      const refusal = blocks.length > 0 && this.checksRequests ? rejection(blocks) : undefined;
      if (refusal) throw new Error(refusal);
      const shown =
        blocks.length > 0
          ? blocks.filter((block) => block.message >= 0).flatMap((block) => block.texts)
          : strings(body.messages ?? body.input ?? body.contents);
      const request = {
        body,
        blocks,
        bill: this.#cache.bill(blocks, this.now),
        text: shown.join("\n"),
        closed: once(response, "close"),
      };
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
      const stream = events(this.api, {
        parts,
        usage,
        serial: ++this.#serial,
        model: body.model,
        signature: blocks.at(-1)?.prefix ?? "",
      });
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(("cutAfter" in reply ? stream.slice(0, -1) : stream).join(""));
    } catch (error) {
      this.rejected.push(String(error));
      fail(400, (error as Error).message);
    }
  }
}
