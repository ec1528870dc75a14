// What the package adds to pi's start, to a resume, and to an ordinary turn.

import type { Json } from "../../tests/rig/blocks.ts";
import { runPi } from "../../tests/rig/cli.ts";
import { Home, PACKAGE } from "../../tests/rig/home.ts";
import { call, Provider, say } from "../../tests/rig/provider.ts";
import { startPi, tool } from "../../tests/rig/session.ts";
import { printTable } from "../table.ts";
import { archived, inMemory, median, messagesOf, ms, repeat, timeHandlers, underWasmtime } from "./measure.ts";
import { sessionFile } from "../generate.ts";

const STARTS = 15;
const TURNS = 100;
/** About as many entries as fill a 200k window. */
const WINDOW_ENTRIES = 500;

/** A probe on each side of the package in the load order, so that pi's own start is left out. */
const probe = (last: boolean): string => `const times = (globalThis.pleatTimes ??= []);
export default function (pi) {
  times.push(performance.now());
  pi.on("session_start", () => void times.push(performance.now()));
  pi.on("input", () => {
    if (${last}) console.error("took", times[1] - times[0] + times[3] - times[2]);
    return ${last} ? { action: "handled" } : undefined;
  });
}`;

/** In a new process each time: loading, and the session start with the footer's first status. */
async function startTime(home: Home, session: string[]): Promise<number> {
  const [before, after] = [false, true].map((last) => home.write(`../probe-${last}.js`, probe(last)));
  const times: number[] = [];
  for (let run = 0; run < STARTS; run++) {
    times.push(
      Number(
        (await runPi(home, ["-e", before!, "-e", PACKAGE, "-e", after!, ...session, "-p", "hi"])).stderr.match(
          /took (.*)/,
        )?.[1],
      ),
    );
  }
  return median(times);
}

async function turnTime(home: Home, provider: Provider, entries: Json[]): Promise<number> {
  const output = "a line of ordinary output\n".repeat(40);
  const { session, stop } = await startPi(home, {
    manager: inMemory(home, entries),
    tools: [tool("grep", () => output)],
  });
  const turns: number[] = [];
  timeHandlers(session, ({ type }, spent) =>
    type === "request" ? turns.push(spent) : (turns[turns.length - 1]! += spent),
  );
  provider.script.push(...Array.from({ length: TURNS }, () => call("grep", { pattern: "x" })), say("Done."));
  await session.prompt("Go.");
  await stop();
  return median(turns);
}

export async function benchHooks(paths: string[]): Promise<void> {
  const provider = await new Provider().listen();
  const home = new Home(provider);
  const messages = messagesOf(paths);
  const load = await startTime(home, ["--no-session"]);
  const rows = [["none", ms(load)]];
  for (const count of [1000, 10_000, 100_000]) {
    const entries = archived(
      repeat(messages, (taken) => taken >= count),
      WINDOW_ENTRIES,
    );
    const { resume, turn } = underWasmtime(home, entries, []);
    const resumed = await startTime(home, [
      "--session",
      home.write("../resumed.jsonl", sessionFile(entries, home.cwd)),
    ]);
    rows.push([
      count.toLocaleString("en"),
      `+${ms(resumed - load)}`,
      ms(await turnTime(home, provider, entries)),
      ms(resume),
      ms(turn),
    ]);
  }
  printTable("Time in the package", [
    ["Entries", "Start in pi", "Turn in pi", "Start in wasmtime", "Turn in wasmtime"],
    ...rows,
  ]);
  provider.close();
  home.remove();
}
