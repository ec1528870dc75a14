// Plays session files through the real pi, on every core. pi reads the process's environment, so
// each core gets a process.

import { type ChildProcess, fork } from "node:child_process";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import { type Arm, nameOf } from "./arms.ts";
import type { Conditions, FileResult, Outcome, Played } from "./outcome.ts";
import type { Job } from "./worker.ts";

function startWorker(): ChildProcess {
  // Only the advanced serialization carries errors.
  return fork(new URL("worker.ts", import.meta.url), { serialization: "advanced" });
}

function ask(worker: ChildProcess, job: Job): Promise<Outcome | Error> {
  return new Promise((resolve) => {
    const died = (code: number | null, signal: string | null): void =>
      resolve(new Error(`the process that played it ended with ${signal ?? code}`));
    worker.once("exit", died);
    worker.once("message", (answer: Outcome | Error) => {
      worker.off("exit", died);
      resolve(answer);
    });
    worker.send(job, (error) => error && resolve(error));
  });
}

interface Finished {
  outcomes: Map<Job, Outcome>;
  /** By file. After a failure, the file's other jobs are left out. */
  failures: Map<string, Error>;
}

async function runAll(jobs: Job[]): Promise<Finished> {
  const finished: Finished = { outcomes: new Map(), failures: new Map() };
  // The largest go first, so that no core is left with a long one at the end.
  const queue = jobs.toSorted((a, b) => statSync(b.file).size - statSync(a.file).size).entries();

  async function work(): Promise<void> {
    let worker: ChildProcess | undefined;
    for (const [at, job] of queue) {
      if (finished.failures.has(job.file)) continue;
      console.error(`${at + 1} of ${jobs.length}: ${basename(job.file)}, ${nameOf(job.arm)}`);
      if (!worker?.connected) worker = startWorker();
      const answer = await ask(worker, job);
      if (answer instanceof Error) finished.failures.set(job.file, answer);
      else finished.outcomes.set(job, answer);
    }
    if (worker?.connected) worker.disconnect();
  }

  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return finished;
}

export async function playThroughPi(files: string[], all: Conditions[], arms: Arm[]): Promise<FileResult[]> {
  const jobsByFile = files.map((file) => all.map((conditions) => arms.map((arm) => ({ file, arm, conditions }))));
  const { outcomes, failures } = await runAll(jobsByFile.flat(2));
  const played = (jobs: Job[]): Played => new Map(jobs.map((job) => [nameOf(job.arm), outcomes.get(job)!]));
  return files.map((file, at) => failures.get(file) ?? jobsByFile[at]!.map(played));
}
