// Starts programs from one small shell that stays open. On Linux, Node starts a program by forking
// all of pi, which blocks the TUI and takes several times the CPU time of a short git command.

import { type ChildProcessByStdio, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import type { Git } from "../wit.ts";

export interface Program extends Git.Command {
  name: string;
  cwd: string;
  signal: AbortSignal;
}

export type Ending = { succeeded: boolean; stdout: Uint8Array } | "too-large" | "timed-out" | "unavailable";

interface Shell {
  child: ChildProcessByStdio<Writable, Readable, null>;
  /** The environment that it was started in, as JSON. */
  environment: string;
  /** Also when it could not start, which the program that was to run in it reports. */
  ended: Promise<unknown>;
}

const SHELL = "/bin/sh";
/** Input is spelled out in the command line, which is slow for a long one. */
const MOST_INPUT_BYTES = 16 << 10;
const NOT_FOUND = 127;
const STATUS_DIGITS = 3;

export class Launcher {
  static readonly #usable = process.platform === "linux" && !process.versions.bun && existsSync(SHELL);
  readonly #open = new Set<Shell>();
  #idle: Shell | undefined;

  static canRun({ args, stdin }: Program): boolean {
    return Launcher.#usable && stdin.length <= MOST_INPUT_BYTES && !args.some((arg) => arg.includes("\0"));
  }

  async run(program: Program): Promise<Ending> {
    program.signal.throwIfAborted();
    const shell = this.#take();
    try {
      const ending = await runIn(shell, program);
      if (typeof ending === "string" || this.#idle) stop(shell);
      else this.#idle = shell;
      return ending;
    } catch (error) {
      stop(shell);
      throw error;
    }
  }

  /** Waits for the shells to end, so that none is left to a parent that may never collect it. */
  async close(): Promise<void> {
    const shells = [...this.#open];
    this.#idle = undefined;
    for (const shell of shells) {
      shell.child.ref();
      stop(shell);
    }
    await Promise.all(shells.map((shell) => shell.ended));
  }

  #take(): Shell {
    const environment = JSON.stringify(process.env);
    const idle = this.#idle;
    this.#idle = undefined;
    if (idle?.environment === environment && isAlive(idle)) return idle;
    if (idle) stop(idle);
    const shell = start(environment);
    this.#open.add(shell);
    void shell.ended.then(() => this.#open.delete(shell));
    return shell;
  }
}

/** It does not keep pi alive, and ends with pi, when its input closes. */
function start(environment: string): Shell {
  const child = spawn(SHELL, [], { cwd: "/", detached: true, stdio: ["pipe", "pipe", "ignore"] });
  const ended = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  child.unref();
  for (const pipe of [child.stdin, child.stdout]) (pipe as Socket).unref();
  // A write fails only if the shell is gone, and its end is reported.
  child.stdin.on("error", () => {});
  return { child, environment, ended };
}

function isAlive({ child }: Shell): boolean {
  return child.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

/** The shell leads a process group, so what it runs ends with it. */
function stop(shell: Shell): void {
  try {
    if (isAlive(shell)) process.kill(-shell.child.pid!, "SIGKILL");
  } catch (error) {
    // It has just ended by itself.
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** The shell follows the program's output with a random mark and the exit status. */
function runIn({ child }: Shell, program: Program): Promise<Ending> {
  const { promise, resolve, reject } = Promise.withResolvers<Ending>();
  const mark = randomUUID();
  const trailerBytes = mark.length + STATUS_DIGITS;
  const chunks: Buffer[] = [];
  let outputBytes = -trailerBytes;
  let trailer = "";

  function receive(chunk: Buffer): void {
    chunks.push(chunk);
    outputBytes += chunk.length;
    if (outputBytes > program.maxOutput) return resolve("too-large");
    trailer = (trailer + chunk.subarray(-trailerBytes).toString("latin1")).slice(-trailerBytes);
    if (outputBytes < 0 || !trailer.startsWith(mark)) return;
    const status = Number(trailer.slice(mark.length));
    resolve(
      status === NOT_FOUND ? "unavailable" : { succeeded: status === 0, stdout: Buffer.concat(chunks, outputBytes) },
    );
  }
  const aborted = (): void => reject(program.signal.reason);
  const ended = (): void => reject(new Error(`the shell for ${program.name} has ended`));

  const timer = setTimeout(resolve, program.timeoutMs, "timed-out");
  program.signal.addEventListener("abort", aborted);
  child.on("error", reject).on("exit", ended);
  child.stdout.on("data", receive);
  child.stdin.write(`${commandLine(program)}; printf '${mark}%0${STATUS_DIGITS}d' $?\n`);
  return promise.finally(() => {
    clearTimeout(timer);
    program.signal.removeEventListener("abort", aborted);
    child.off("error", reject).off("exit", ended);
    child.stdout.off("data", receive);
  });
}

function commandLine({ name, args, env, stdin, cwd }: Program): string {
  const steps = [
    `cd -P -- ${quote(cwd)} || exit ${NOT_FOUND}`,
    ...env.map(([variable, value]) => `export ${quote(`${variable}=${value}`)}`),
    `exec ${[name, ...args].map(quote).join(" ")}`,
  ];
  const subshell = `(${steps.join("; ")})`;
  if (stdin.length === 0) return `${subshell} </dev/null`;
  const escapes = Array.from(stdin, (byte) => `\\${byte.toString(8).padStart(3, "0")}`);
  return `printf '${escapes.join("")}' | ${subshell}`;
}

const quote = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
