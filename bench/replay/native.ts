// Builds and runs the replay in guest/replay, which needs no pi.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Conditions, FileResult, Outcome, Played } from "./outcome.ts";

/** These two mirror guest/replay/src/main.rs. */
interface Job {
  files: string[];
  conditions: Conditions[];
  tuning?: string | undefined;
  request?: number;
}

interface Report {
  warnings: string[];
  error: string | null;
  outcomes: [Outcome, Outcome][];
  requests: string[];
}

/** Runs one of the crate's binaries, which take and give JSON. */
export function runBinary<Result>(binary: string, job: object): Result {
  const cargo = ["run", "--quiet", "--locked", "--profile=replay", "--package=pleat-replay", `--bin=${binary}`];
  const { status, stdout, error } = spawnSync("cargo", cargo, {
    cwd: fileURLToPath(new URL("../..", import.meta.url)),
    input: JSON.stringify(job),
    stdio: ["pipe", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (status !== 0) throw new Error(`The native replay did not finish${error ? `: ${error.message}` : "."}`);
  return JSON.parse(stdout);
}

function run(job: Job): Report[] {
  const reports = runBinary<Report[]>("pleat-replay", job);
  for (const [at, { warnings }] of reports.entries())
    for (const warning of warnings) console.error(`${job.files[at]}: ${warning}`);
  return reports;
}

export const played = ([plain, ours]: [Outcome, Outcome]): Played =>
  new Map([
    ["plain pi", plain],
    ["pi-pleat", ours],
  ]);

/** `tuning` is a file's path. */
export function playNatively(files: string[], conditions: Conditions[], tuning?: string): FileResult[] {
  return run({ files, conditions, tuning }).map(({ error, outcomes }) =>
    error ? new Error(error) : outcomes.map(played),
  );
}

/** The request that pi-pleat sends before a response, which counts from 1, as text to read. */
export function requestBefore(response: number, file: string, conditions: Conditions, tuning?: string): string {
  const { error, requests } = run({ files: [file], conditions: [conditions], tuning, request: response })[0]!;
  if (error) throw new Error(`There is no request ${response} in ${file}: ${error}`);
  return requests[0]!;
}
