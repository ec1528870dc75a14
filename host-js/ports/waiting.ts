// Work in progress on both sides: the guest's jobs, and our tickets.

import { setImmediate, setTimeout } from "node:timers/promises";
import type { ExtensionToolContext } from "@earendil-works/pi-coding-agent";
import type { Waiting } from "../wit.ts";
import { portError } from "./errors.ts";

interface Job {
  finish(reply: Waiting.Reply): void;
  /** For a tool call: what it may run other tools with. */
  tool?: ExtensionToolContext | undefined;
}

export class Work {
  readonly jobs = new Map<number, Job>();
  readonly #tickets = new Map<number, AbortController>();
  readonly #resume: (ticket: number, outcome: Waiting.Outcome) => void;
  #count = 0;

  constructor(resume: (ticket: number, outcome: Waiting.Outcome) => void) {
    this.#resume = resume;
  }

  addJob(job: Job): number {
    this.jobs.set(++this.#count, job);
    return this.#count;
  }

  /** The work begins once the guest has returned, so that it can never call back into it. */
  ticket(work: (signal: AbortSignal) => Promise<Waiting.Outcome>): number {
    const ticket = ++this.#count;
    const controller = new AbortController();
    this.#tickets.set(ticket, controller);
    void Promise.resolve(controller.signal)
      .then(work)
      .catch((error: unknown): Waiting.Outcome => ({ tag: "failed", val: portError(error) }))
      .then((outcome) => this.#tickets.delete(ticket) && this.#resume(ticket, outcome));
    return ticket;
  }

  /** The instance is gone: stop all work, and answer whoever waits. */
  end(reply: Waiting.Reply): void {
    for (const ticket of this.#tickets.keys()) this.port.abandon(ticket);
    for (const job of this.jobs.keys()) this.port.finish(job, reply);
  }

  readonly port: typeof Waiting = {
    now: () => Date.now(),
    timer: (ms) =>
      this.ticket((signal) => {
        const elapsed = { tag: "elapsed" } as const;
        // Only a timer that someone waits for may keep the process alive.
        return ms === 0 ? setImmediate(elapsed) : setTimeout(ms, elapsed, { signal, ref: this.jobs.size > 0 });
      }),
    abandon: (ticket) => {
      const controller = this.#tickets.get(ticket);
      this.#tickets.delete(ticket);
      queueMicrotask(() => controller?.abort());
    },
    finish: (job, reply) => {
      this.jobs.get(job)?.finish(reply);
      this.jobs.delete(job);
    },
  };
}
