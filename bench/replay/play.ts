// Plays one recording through the real pi, and bills every request.

import * as pi from "@earendil-works/pi-coding-agent";
import { type Json, strings } from "../../tests/rig/blocks.ts";
import { FREE, Home } from "../../tests/rig/home.ts";
import { isSummaryRequest, Provider, type Reply, type Request, say } from "../../tests/rig/provider.ts";
import { startPi, tool } from "../../tests/rig/session.ts";
import type { Arm } from "./arms.ts";
import { startCliff } from "./cliff.ts";
import { editedPassages, Memory } from "./memory.ts";
import { type Conditions, DEFAULTS, type Outcome } from "./outcome.ts";
import type { Move, Recording } from "./recording.ts";

/** Dollars for a million tokens. Only the ratios to it matter. */
const INPUT_PRICE = 3;
/** Anthropic's price for writing to the long cache, which no catalogue lists. */
const LONG_WRITE_PRICE = 2;
const LONGEST_PAUSE_MS = 4 * 60_000;
/** About the length of pi's real summaries, with nothing in it that could spare a re-read. */
const SUMMARY = "The summary of earlier work. ".repeat(200);

const BUILT_IN = [
  pi.createReadToolDefinition,
  pi.createBashToolDefinition,
  pi.createEditToolDefinition,
  pi.createWriteToolDefinition,
];

export async function play(recording: Recording, arm: Arm, conditions: Conditions): Promise<Outcome> {
  const { readPrice, writePrice } = { ...DEFAULTS, ...conditions };
  const memory = new Memory();
  const outcome: Outcome = {
    responses: recording.moves.filter((move) => move.kind === "response").length,
    sizes: [],
    tokens: 0,
    cost: 0,
    edits: 0,
    rereads: 0,
    answers: memory.answers,
    details: memory.details,
    rejected: [],
    summaries: 0,
    autoFolds: 0,
  };
  const provider = await new Provider("anthropic-messages", (request) => {
    const { tokens, read, written } = request.bill;
    outcome.tokens += tokens;
    outcome.cost +=
      read * readPrice + written * (conditions.longCache ? LONG_WRITE_PRICE : writePrice) + (tokens - read - written);
    if (isSummaryRequest(request)) outcome.summaries++;
    else outcome.sizes.push(tokens);
  }).listen();
  // The other arms do not look after bound thinking, so they get the lenient API that pi asks for.
  Object.assign(provider, { keepsRequests: false, summary: SUMMARY, dropsUnboundThinking: arm.kind !== "pleat" });
  const cost = {
    input: INPUT_PRICE,
    output: 5 * INPUT_PRICE,
    cacheRead: readPrice * INPUT_PRICE,
    cacheWrite: writePrice * INPUT_PRICE,
  };
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => provider.close());
  // Everything is counted at the provider, so a proxy is judged by what it passes on.
  const proxy = arm.kind === "cliff" ? await startCliff(arm.threshold, provider.url) : undefined;
  if (proxy) cleanUp.defer(proxy.stop);
  const episodes = arm.kind === "pleat" && arm.keep ? { autoFoldKeep: arm.keep } : undefined;
  const endpoint = { api: provider.api, url: proxy?.url ?? provider.url };
  const home = new Home(endpoint, {
    model: { contextWindow: conditions.window, cost, ...(conditions.free && FREE) },
    settings: { steeringMode: "all", episodes },
  });
  cleanUp.defer(() => home.remove());
  process.env.PI_CACHE_RETENTION = conditions.longCache ? "long" : "short";

  const moves = [...recording.moves];
  const results = new Map(recording.results);
  let prompted = false;
  const { session, errors, stop } = await startPi(home, {
    without: arm.kind !== "pleat",
    tools: recordedTools(recording, (name, id) => {
      const result = results.get(id) ?? { content: [{ type: "text", text: "No result provided" }], isError: true };
      memory.see(
        result.content.flatMap((block) => (block.type === "text" ? [block.text] : [])),
        name === "read",
      );
      return result;
    }),
  });
  cleanUp.defer(stop);

  /** Everything up to the next response. In a run it steers; otherwise the first user message starts one. */
  async function deliver(): Promise<void> {
    const arrivals = moves.splice(
      0,
      Math.max(
        0,
        moves.findIndex((move) => move.kind === "response"),
      ),
    );
    const prompt = session.isStreaming ? undefined : arrivals.find((move) => move.kind === "user");
    prompted ||= arrivals.some((move) => move.kind === "user");
    for (const move of arrivals) {
      memory.see(
        move.kind === "shell"
          ? [move.message.output]
          : "content" in move
            ? strings(move.content.map((block: Json) => block.text))
            : [],
      );
      if (move.kind === "shell") session.recordBashResult(move.message.command, move.message, move.message);
      if (move.kind === "extension") await session.sendCustomMessage({ ...move, display: false });
      if (move.kind === "user" && move !== prompt) await session.steer(...spoken(move));
    }
    if (session.isStreaming) return;
    const [text, images] = prompt ? spoken(prompt) : ["Go on.", []];
    await session.prompt(text, { images, expandPromptTemplates: false });
  }

  let reread: Move | undefined;
  provider.fallback = async (request: Request): Promise<Reply> => {
    const move = moves[0];
    if (move?.kind !== "response") return say("Done.");
    const calls = move.parts.filter((part) => "tool" in part);
    const said = move.parts.flatMap((part) => ("thinking" in part ? [] : strings("tool" in part ? part.args : part)));
    if (prompted) memory.checkAnswers(request.text);
    prompted = false;
    if (move !== reread) {
      memory.checkDetails(said, request.text);
      const again = calls.flatMap(({ args }) => {
        const passages = editedPassages(args);
        const lost = (texts: string[]): string[] =>
          texts.flatMap((text) => memory.lostSource(text, request.text) ?? []);
        if (passages.length > 0) outcome.edits++;
        const sources = [...new Set(lost(passages))];
        if (sources.length === 0) return [];
        const id = `toolu_reread_${++outcome.rereads}`;
        results.set(id, { content: [{ type: "text", text: sources.join("\n") }], isError: false });
        return [{ tool: "read", args: { path: args.path ?? args.file_path ?? "file", offset: 1 }, id }];
      });
      reread = move;
      if (again.length > 0) return again;
    }
    moves.shift();
    memory.see(move.parts.flatMap((part) => strings("tool" in part ? part.args : part)));
    if (calls.length === 0) memory.answered(said.join("\n"));
    const next = moves.find((later) => later.kind === "response");
    provider.now += Math.min(LONGEST_PAUSE_MS, Math.max(0, (next?.time ?? 0) - move.time) || 0);
    if (calls.length > 0) await deliver();
    return move.parts;
  };

  for (let left = Infinity; moves.length > 0 && moves.length < left; await deliver()) left = moves.length;
  if (moves.length > 0 || errors.length > 0)
    throw new Error(`the replay stopped early: ${[...provider.rejected, ...errors, session.state.errorMessage][0]}`);
  const autoFolds = session.sessionManager
    .getBranch()
    .filter((entry) => entry.type === "custom" && entry.customType === "pi-pleat-auto-fold");
  return { ...outcome, rejected: provider.rejected, autoFolds: autoFolds.length };
}

/** A leading space keeps a recorded `/word` from running as a command. */
function spoken({ content }: Move & { kind: "user" }): [string, Json[]] {
  const text = content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
  return [text.replace(/^\//, " /").replace(/^\s*$/, "(no text)"), content.filter((block) => block.type === "image")];
}

/** pi's own tools keep their descriptions, so that the prompt has its real size. None of them runs. */
function recordedTools({ moves }: Recording, answer: (name: string, id: string) => Json): pi.ToolDefinition[] {
  const builtIn = BUILT_IN.map((create) => create(".") as pi.ToolDefinition);
  const called = moves
    .flatMap((move) => (move.kind === "response" ? move.parts : []))
    .flatMap((part) => ("tool" in part ? [part.tool] : []));
  return [...new Set([...builtIn.map(({ name }) => name), ...called])].map((name) => {
    const recorded = tool(name, (_args, id) => answer(name, id));
    const { description, promptSnippet, promptGuidelines, parameters } =
      builtIn.find((real) => real.name === name) ?? recorded;
    return {
      ...recorded,
      description,
      promptSnippet,
      promptGuidelines,
      parameters: { type: "object", properties: (parameters as Json).properties },
    };
  });
}
