// npm run fit -- [--write] <folder>
// Fits the models of need, and cross-validates them and the price of keeping text.

import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { typedPath } from "./files.ts";
import type { Loss } from "./memory.ts";
import { played, runBinary } from "./native.ts";
import { type Conditions, DEFAULTS, type Outcome } from "./outcome.ts";
import { printReport, type Report, toReport } from "./report.ts";

const USAGE = `Usage: npm run fit -- [--write] <folder>
The folder's index.tsv has a header, then a session's file and its repository on each line.
  --write  store the weights that all sessions give, for the next build`;
const WEIGHTS = new URL("../../guest/core/src/fold/policy/need/weights.json", import.meta.url);

const CANDIDATES = [0.7, 0.85].flatMap((leastWorth) => [18, 24].map((editWorth) => ({ leastWorth, editWorth })));
/** Points over plain pi. */
const LIMITS = { details: 2.5, rereads: 5 };
/** These are played with the default constants. */
const OTHER_CONDITIONS: Record<string, Conditions> = {
  "Reads at 0.05": { window: DEFAULTS.window, readPrice: 0.05 },
  "1M window, reads at 0.05": { window: 1_000_000, readPrice: 0.05 },
  "32k window": { window: 32_768 },
};

interface Session {
  file: string;
  repository: string;
}

/** Mirrors guest/replay/src/bin/fit. */
interface Fitted {
  model: object;
  outcomes: [Outcome, Outcome][][];
}

function readIndex(folder: string): Session[] {
  const lines = readFileSync(join(folder, "index.tsv"), "utf8").trim().split(/\r?\n/).slice(1);
  const sessions = lines.map((line, at) => {
    const [file, repository] = line.split("\t");
    if (!file || !repository) throw new Error(`line ${at + 2} of index.tsv lacks a file or a repository`);
    return { file: join(folder, file), repository };
  });
  if (new Set(sessions.map(({ repository }) => repository)).size < 2)
    throw new Error("leaving out a repository takes at least two");
  return sessions;
}

function report(
  title: string,
  sessions: Session[],
  outcomeOf: (session: Session) => [Outcome, Outcome],
  conditions: Conditions = DEFAULTS,
): Report {
  const named = sessions.map((session) => [basename(session.file, ".jsonl"), played(outcomeOf(session))] as const);
  return toReport(title, conditions, new Map(named));
}

/** The position of the cheapest that is within the limits, or else of the nearest to them. */
function best(reports: Report[]): number {
  const points = ({ lost, of }: Loss): number => (of ? (100 * lost) / of : 0);
  const scores = reports.map(({ overall: [plain, ours] }, at) => {
    const over = (loss: keyof typeof LIMITS): number => (points(ours![loss]) - points(plain![loss])) / LIMITS[loss];
    return { at, excess: Math.max(1, over("details"), over("rereads")), lower: ours!.lower };
  });
  return scores.toSorted((a, b) => a.excess - b.excess || b.lower - a.lower)[0]!.at;
}

function main(): void {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { write: { type: "boolean" } } });
  if (positionals.length !== 1) throw new Error("it takes one folder");
  const sessions = readIndex(typedPath(positionals[0]!));
  const trials = [
    ...CANDIDATES.map((tuning) => ({ conditions: DEFAULTS, tuning })),
    ...Object.values(OTHER_CONDITIONS).map((conditions) => ({ conditions, tuning: {} })),
  ];
  const { model, outcomes } = runBinary<Fitted>("fit", { sessions, trials });
  const inTrial = (trial: number) => (session: Session) => outcomes[trial]![sessions.indexOf(session)]!;
  const chosenOn = (some: Session[]): number => best(CANDIDATES.map((_, trial) => report("", some, inTrial(trial))));
  const leftOut = (session: Session): [Outcome, Outcome] =>
    inTrial(chosenOn(sessions.filter(({ repository }) => repository !== session.repository)))(session);

  printReport(report("Weights and constants chosen without the session's repository", sessions, leftOut));
  for (const [at, [title, conditions]] of Object.entries(OTHER_CONDITIONS).entries())
    printReport(report(title, sessions, inTrial(CANDIDATES.length + at), conditions));
  console.log(`\nAll sessions together choose ${JSON.stringify(CANDIDATES[chosenOn(sessions)])}.`);
  if (values.write) writeFileSync(WEIGHTS, `${JSON.stringify(model, undefined, 2)}\n`);
}

try {
  main();
} catch (error) {
  console.error(`${(error as Error).message}\n\n${USAGE}`);
  process.exitCode = 2;
}
