// npm run replay -- [options] <session.jsonl or folder>...

import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { chart } from "./chart.ts";
import { findCliff } from "./cliff.ts";
import { playNatively, requestBefore } from "./native.ts";
import { type Options, readOptions, USAGE } from "./options.ts";
import { type Conditions, DEFAULTS, type FileResult, type Played } from "./outcome.ts";
import { printReport, toReport } from "./report.ts";
import { playThroughPi } from "./through-pi.ts";
import { tradeoff } from "./tradeoff.ts";

function title({ window, readPrice, writePrice, free, longCache }: Conditions): string {
  return [
    window >= 1e6 ? `${window / 1e6}M window` : `${Math.floor(window / 1000)}k window`,
    readPrice !== DEFAULTS.readPrice && `reads at ${readPrice}`,
    writePrice !== DEFAULTS.writePrice && `writes at ${writePrice}`,
    free && "zero prices on a local model",
    longCache && "long cache retention",
  ]
    .filter(Boolean)
    .join(", ");
}

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

async function playAll({ native, files, conditions, arms, tuning }: Options): Promise<FileResult[]> {
  if (native) return playNatively(files, conditions, tuning);
  if (arms.some(({ kind }) => kind === "cliff")) console.error(`The peer is ${findCliff()}`);
  return playThroughPi(files, conditions, arms);
}

/** The files that could be played, by short names. */
function bySession(files: string[], results: FileResult[]): Map<string, Played[]> {
  const sessions = new Map<string, Played[]>();
  for (const [at, result] of results.entries()) {
    if (result instanceof Error) {
      console.error(`Skipping ${files[at]}: ${result.message}`);
      process.exitCode = 1;
      continue;
    }
    const name = basename(files[at]!, ".jsonl").slice(0, 28);
    sessions.set(sessions.has(name) ? `${name} (${sessions.size + 1})` : name, result);
  }
  return sessions;
}

async function compare(options: Options): Promise<void> {
  const sessions = bySession(options.files, await playAll(options));
  if (sessions.size === 0) throw new Error("there is no session to replay");
  const under = (at: number): Map<string, Played> => new Map([...sessions].map(([name, all]) => [name, all[at]!]));
  const reports = options.conditions.map((conditions, at) => toReport(title(conditions), conditions, under(at)));
  write(options.chart, chart(under(0), options.arms));
  if (options.tradeoff) write(options.tradeoff, tradeoff(reports[0]!, options.arms));
  if (options.json) return console.log(JSON.stringify(reports, undefined, 2));
  for (const report of reports) printReport(report);
  console.log(`\nCost is in tokens of plain input, and folds are per 100 responses. The chart is in ${options.chart}`);
}

async function main(): Promise<void> {
  const options = readOptions();
  if (options.request === undefined) return compare(options);
  const text = requestBefore(options.request, options.files[0]!, options.conditions[0]!, options.tuning);
  if (options.out) write(options.out, text);
  else console.log(text);
}

await main().catch((error: Error) => {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exitCode = 2;
});
