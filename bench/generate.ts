// Seeded coding sessions, for benchmarks and tests that have no recorded ones.

import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Json } from "../tests/rig/blocks.ts";

export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  let state = seed + 1;
  return (below) => Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
}

const SYLLABLES =
  "ba con de er fi gra hand in jo ka lex mo nor op par qui re ser tok un val wri ex yl zo tion ing ment".split(" ");

/** Numbers the entries as one branch. */
export function link(entries: Json[]): SessionEntry[] {
  const timestamp = (at: number): string => new Date(1_800_000_000_000 + at * 5000).toISOString();
  return entries.map((entry, at) => ({
    timestamp: timestamp(at),
    ...entry,
    id: `e${at}`,
    parentId: at ? `e${at - 1}` : null,
  }));
}

/** Reads, edits (some several to a call), commands and long reasoning, mostly on a few files. */
export function generateSession(length: number, seed = 1): SessionEntry[] {
  const random = seeded(seed);
  /** Small numbers are common, as with words. */
  const skewed = (below: number): number => Math.floor(below ** (random(1e6) / 1e6)) - 1;
  const words = Array.from({ length: 8000 }, () =>
    Array.from({ length: 2 + random(2) }, () => SYLLABLES[random(SYLLABLES.length)]).join(""),
  );
  const word = (): string => words[skewed(words.length)]!;
  const name = (): string => (random(3) ? word() : word() + word().replace(/./, (first) => first.toUpperCase()));
  const prose = (count: number): string =>
    Array.from({ length: count }, (_, at) => word() + (at % 14 === 13 ? ".\n" : " ")).join("");
  const line = (): string =>
    `${"  ".repeat(1 + random(3))}const ${name()} = ${name()}.${name()}(${name()}, ${random(100)});`;
  const files = Array.from({ length: 60 }, () => ({
    path: `src/${word()}/${name()}.ts`,
    lines: Array.from({ length: 30 + random(250) }, line),
    read: -Infinity,
  }));

  const messages: Json[] = [];
  const text = (text: string): Json[] => [{ type: "text", text }];
  const usage = {
    input: 0,
    output: 0,
    cacheRead: 0,
    cacheWrite: 0,
    totalTokens: 0,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
  };
  const respond = (content: Json[], stopReason: string): number =>
    messages.push({
      role: "assistant",
      content,
      stopReason,
      usage,
      api: "anthropic-messages",
      provider: "generated",
      model: "generated",
    });
  function use(name: string, args: Json, result: string, isError = false): void {
    const id = `call_${messages.length}`;
    respond(
      [
        ...(random(4) ? [] : [{ type: "thinking", thinking: prose(20 + random(300)) }]),
        { type: "toolCall", id, name, arguments: args },
      ],
      "toolUse",
    );
    messages.push({ role: "toolResult", toolCallId: id, toolName: name, content: text(result), isError });
  }

  for (let focus = 0; messages.length < length; focus += Number(random(3) === 0)) {
    messages.push({ role: "user", content: text(prose(8 + random(25))) });
    for (let turns = 3 + random(16); turns > 0; turns--) {
      const file = files[(focus + skewed(9)) % files.length]!;
      const move = random(10);
      if (move < 2) {
        const output = Array.from(
          { length: 2 + skewed(120) },
          () => `${file.path}(${random(400)},${random(80)}): error TS${2000 + random(900)}: ${prose(7)}`,
        );
        use("bash", { command: `npm run ${random(2) ? "check" : "test"}` }, output.join("\n"), random(3) === 0);
      } else if (move < 5) {
        use(
          "bash",
          { command: `grep -rn ${name()} src` },
          Array.from({ length: 1 + random(12) }, () => `${file.path}:${random(300)}:${line()}`).join("\n"),
        );
      } else if (move < 6 || messages.length - file.read > 160) {
        file.read = messages.length;
        use("read", { path: file.path }, file.lines.join("\n"));
      } else {
        const starts = new Set(Array.from({ length: 1 + skewed(4) }, () => 5 * random(file.lines.length / 5 - 1)));
        const edits = [...starts].map((start) => {
          const fresh = Array.from({ length: 4 }, line);
          return { oldText: file.lines.splice(start, 4, ...fresh).join("\n"), newText: fresh.join("\n") };
        });
        use("edit", { path: file.path, edits }, `Edited ${file.path}.`);
      }
    }
    respond(text(prose(30 + random(80))), "stop");
  }
  return link(messages.map((message, at) => ({ type: "message", message: { ...message, timestamp: at } })));
}

export function sessionFile(entries: SessionEntry[], cwd: string): string {
  const header = { type: "session", version: 3, id: "generated", timestamp: new Date(0).toISOString(), cwd };
  return [header, ...entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
}
