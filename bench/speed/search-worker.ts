// One side of the search benchmark, in a process of its own so that it starts cold and its memory is its own.

import { Home } from "../../tests/rig/home.ts";
import { startPi } from "../../tests/rig/session.ts";
import type { Json } from "../../tests/rig/blocks.ts";
import { archived, inMemory, mean, messagesOf, repeat, textOf, timed, underWasmtime } from "./measure.ts";
import { Peer } from "./peer.ts";
import { drawQueries } from "./queries.ts";

export interface SearchFigures {
  index: number;
  /** A second index in the same process, as after /resume, with the code compiled. */
  indexAgain?: number;
  ranked: number;
  quoted: number;
  regex: number;
  memory?: number;
  /** The longest that the event loop stood still while indexing. */
  stall?: number;
  /** By kind of query, the share whose line was among the first five. */
  found?: Record<string, number>;
}

const REGEXES = [
  String.raw`error ts\d+`,
  String.raw`\b(timeout|refused|panic)\b`,
  String.raw`const \w+ = await`,
  String.raw`^\s*import .* from`,
  String.raw`\d{4}-\d\d-\d\d`,
  String.raw`\w+\.test\.ts`,
];

const [side, size, ...paths] = process.argv.slice(2);
const source = messagesOf(paths);
const messages = repeat(source, (_entries, bytes) => bytes >= Number(size));
const texts = messages.map(textOf);
const queries = drawQueries(texts.slice(0, 2000), Number(size) > 5e6 ? 25 : 100);
const phrases = queries.slice(0, 12).map(({ line }) => line.slice(0, 24).replaceAll('"', " ").trim().toUpperCase());
const home = new Home({ url: "http://127.0.0.1:1", api: "anthropic-messages" });

async function figures(
  search: Record<"ranked" | "quoted" | "regex", (query: string) => Json>,
): Promise<Omit<SearchFigures, "index">> {
  const found: Record<string, number> = {};
  const ranked: number[] = [];
  for (const { kind, text, line } of queries) {
    let lines: string[] = [];
    ranked.push(await timed(async () => (lines = await search.ranked(text))));
    found[kind] =
      (found[kind] ?? 0) + (4 / queries.length) * Number(lines.slice(0, 5).some((shown) => shown.includes(line)));
  }
  const each = async (all: string[], act: (query: string) => unknown): Promise<number> => {
    const times: number[] = [];
    for (const query of [...all, ...all]) times.push(await timed(() => act(query)));
    return mean(times);
  };
  return {
    ranked: mean(ranked),
    found,
    quoted: await each(phrases, search.quoted),
    regex: await each(REGEXES, search.regex),
  };
}

async function miniSearch(): Promise<SearchFigures> {
  const heap = (): number => (globalThis.gc!(), process.memoryUsage().heapUsed);
  const before = heap();
  let peer!: Peer;
  const index = await timed(() => (peer = new Peer(texts)));
  const memory = heap() - before;
  const indexAgain = await timed(() => new Peer(texts));
  const lines = (source: string): string[] => peer.lines(new RegExp(source, "i"));
  return {
    index,
    indexAgain,
    memory,
    ...(await figures({
      ranked: (query) => peer.ranked(query),
      quoted: (text) => lines(RegExp.escape(text)),
      regex: lines,
    })),
  };
}

async function inPi(): Promise<SearchFigures> {
  const memories = new Set<WebAssembly.Memory>();
  WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct(Instance, [module, imports]) {
      const instance = new Instance(module, imports);
      if (instance.exports.memory) memories.add(instance.exports.memory as WebAssembly.Memory);
      return instance;
    },
  });
  const { session, stop } = await startPi(home, { manager: inMemory(home, archived(messages)) });
  let tool = session.getToolDefinition("recall")!;
  const recall = async (args: Json): Promise<string[]> =>
    ((await tool.execute("", args, undefined, undefined, undefined!)).content[0] as Json).text.split("\n");
  const used = (): number => [...memories].at(-1)!.buffer.byteLength;
  await new Promise((resolve) => setTimeout(resolve, 100));
  globalThis.gc!();

  const before = used();
  let [stall, beat] = [0, performance.now()];
  const pulse = setInterval(() => ([stall, beat] = [Math.max(stall, performance.now() - beat), performance.now()]), 1);
  const index = await timed(() => recall({ query: "first" }));
  stall = Math.max(stall, performance.now() - beat);
  clearInterval(pulse);
  const memory = used() - before;
  const rest = await figures({
    ranked: (query) => recall({ query }),
    quoted: (text) => recall({ query: `"${text}"` }),
    regex: (query) => recall({ query, regex: true }),
  });
  const second = await startPi(home, { manager: inMemory(home, archived(messages)) });
  tool = second.session.getToolDefinition("recall")!;
  const indexAgain = await timed(() => recall({ query: "first" }));
  await Promise.all([stop(), second.stop()]);
  return { index, indexAgain, memory, stall, ...rest };
}

function wasmtime(): SearchFigures {
  const groups = [
    [{ query: "first" }],
    queries.map(({ text }) => ({ query: text })),
    phrases.map((text) => ({ query: `"${text}"` })),
    REGEXES.map((query) => ({ query, regex: true })),
  ];
  const { recalls } = underWasmtime(home, archived(messages), groups.flat());
  const [index, ranked, quoted, regex] = groups.map((group) => mean(recalls.splice(0, group.length))) as [
    number,
    number,
    number,
    number,
  ];
  return { index, ranked, quoted, regex };
}

console.log(JSON.stringify(await { miniSearch, inPi, wasmtime }[side!]!()));
home.remove();
