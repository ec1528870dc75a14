// Shares the files among threads, one for each core.

import { once } from "node:events";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { progressBar } from "./progress.js";

/**
 * @typedef {object} Shared
 * @property {import("./catalogue.js").ListedModel[]} catalogue
 * @property {string | undefined} cwd
 *
 * @typedef {object} Outcome A session of another project has neither an estimate nor a cause.
 * @property {string} file
 * @property {string} [estimate] In JSON.
 * @property {string} [cause] Why the file could not be read.
 */

/** @param {string[]} files @param {Shared} shared @returns {Promise<Outcome[]>} In the order of the files. */
export async function estimateAll(files, shared) {
  const jobs = files.map((file, at) => ({ file, at, bytes: statSync(file, { throwIfNoEntry: false })?.size ?? 0 }));
  // The largest go first, so that the threads end together.
  const waiting = jobs.toSorted((a, b) => a.bytes - b.bytes);
  const bar = progressBar({ files: jobs.length, bytes: jobs.reduce((sum, { bytes }) => sum + bytes, 0) });
  /** @type {Outcome[]} */
  const outcomes = [];

  /** @param {Worker} worker */
  async function keepBusy(worker) {
    for (let job = waiting.pop(); job; job = waiting.pop()) {
      // oxlint-disable-next-line unicorn/require-post-message-target-origin -- A thread has no origin.
      worker.postMessage(job.file);
      [outcomes[job.at]] = await once(worker, "message");
      bar.advance(job.bytes);
    }
  }

  const start = () => new Worker(new URL("./estimate-worker.js", import.meta.url), { workerData: shared });
  const workers = Array.from({ length: Math.min(availableParallelism(), files.length) }, start);
  try {
    await Promise.all(workers.map(keepBusy));
  } finally {
    bar.clear();
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
  return outcomes;
}
