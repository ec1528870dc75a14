// npm run replay -- [--all] [--chart FILE] <session.jsonl or folder>...

import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { parseArgs } from "node:util";
import { printTable, times } from "../table.ts";
import { chart } from "./chart.ts";
import { ARMS, type Conditions, type Outcome, play } from "./play.ts";
import { readBranch, type Recording, sessionFiles, toRecording, typedPath } from "./recording.ts";

const USAGE = `Usage: npm run replay -- [--all] [--chart FILE] <session.jsonl or folder>...
  --all         also a 32k and a 1M window, zero prices, and the long cache retention
  --chart FILE  where the chart goes (default: replay-out/context.svg)`;

const CONDITIONS: Record<string, Conditions> = {
  "200k window": { window: 200_000 },
  "32k window": { window: 32_768 },
  "1M window": { window: 1_000_000 },
  "200k window, zero prices on a local model": { window: 200_000, free: true },
  "200k window, long cache retention": { window: 200_000, longCache: true },
};

const percent = (part: number, whole: number): string => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "-");
const millions = (tokens: number): string => `${(tokens / 1e6).toFixed(2)}M`;

function skip(name: string, error: unknown): void {
  console.error(`Skipping ${name}: ${(error as Error).message}`);
  process.exitCode = 1;
}

function load(paths: string[]): Map<string, Recording> {
  const recordings = new Map<string, Recording>();
  for (const file of paths.map(typedPath).flatMap(sessionFiles)) {
    try {
      const recording = toRecording(readBranch(file));
      if (recording.moves.length === 0) throw new Error("it has no response to replay");
      const name = basename(file, ".jsonl").slice(0, 28);
      recordings.set(recordings.has(name) ? `${name} (${recordings.size + 1})` : name, recording);
    } catch (error) {
      skip(file, error);
    }
  }
  return recordings;
}

function report(title: string, sessions: Map<string, Outcome[]>): void {
  const rows = [...sessions].flatMap(([name, outcomes]) =>
    outcomes.map((outcome, arm) => [
      arm === 0 ? name : "",
      ARMS[arm]!,
      millions(outcome.tokens),
      times(outcomes[0]!.tokens / outcome.tokens),
      millions(outcome.cost),
      times(outcomes[0]!.cost / outcome.cost),
      `${outcome.rereads}/${outcome.edits} ${percent(outcome.rereads, outcome.edits)}`,
      percent(outcome.answers.lost, outcome.answers.of),
      percent(outcome.details.lost, outcome.details.of),
      outcome.summaries,
      outcome.autoFolds,
      outcome.rejected.length,
    ]),
  );
  const all = [...sessions.values()];
  const means = ARMS.map((name, arm) => {
    const ratio = (key: "tokens" | "cost"): string =>
      times(Math.exp(all.reduce((sum, arms) => sum + Math.log(arms[0]![key] / arms[arm]![key]), 0) / all.length));
    const sum = (count: (outcome: Outcome) => number): number =>
      all.reduce((total, arms) => total + count(arms[arm]!), 0);
    const losses = [
      percent(
        sum((o) => o.rereads),
        sum((o) => o.edits),
      ),
      ...(["answers", "details"] as const).map((kind) =>
        percent(
          sum((o) => o[kind].lost),
          sum((o) => o[kind].of),
        ),
      ),
    ];
    return [
      arm === 0 ? "all (geometric mean)" : "",
      name,
      "",
      ratio("tokens"),
      "",
      ratio("cost"),
      ...losses,
      sum((o) => o.summaries),
      sum((o) => o.autoFolds),
      sum((o) => o.rejected.length),
    ];
  });
  const heading = [
    "Session",
    "Arm",
    "Input",
    "Fewer",
    "Cost",
    "Lower",
    "Re-reads",
    "Answers lost",
    "Details lost",
    "Summaries",
    "Folds",
    "Rejected",
  ];
  printTable(title, [heading, ...rows, ...means]);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { all: { type: "boolean" }, chart: { type: "string" } },
  });
  const recordings = load(positionals);
  if (recordings.size === 0) throw new Error("there is no session to replay");
  for (const [number, [title, conditions]] of Object.entries(CONDITIONS)
    .slice(0, values.all ? undefined : 1)
    .entries()) {
    const sessions = new Map<string, Outcome[]>();
    for (const [name, recording] of recordings) {
      try {
        const outcomes: Outcome[] = [];
        for (const arm of ARMS) {
          console.error(`${title}: ${name}, ${arm}`);
          outcomes.push(await play(recording, arm, conditions));
        }
        sessions.set(name, outcomes);
      } catch (error) {
        skip(name, error);
      }
    }
    if (sessions.size === 0) continue;
    report(title, sessions);
    if (number > 0) continue;
    const file = typedPath(values.chart ?? "replay-out/context.svg");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, chart(sessions));
    console.log(`\nCost is in tokens of plain input. The chart is in ${file}`);
  }
}

await main().catch((error: Error) => {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
});
