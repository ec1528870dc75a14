// The real pi as a program.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { type Home, PI_CLI } from "./home.ts";

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** `program` is the runtime and pi's script. */
export function runPi(
  home: Home,
  args: string[],
  program = [process.execPath, PI_CLI],
): Promise<Finished> & { child: ChildProcess } {
  const child = spawn(program[0]!, [...program.slice(1), ...args], {
    cwd: home.cwd,
    env: home.env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const finished = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return Object.assign(
    finished.then(([[status], stdout, stderr]) => ({ status, stdout, stderr })),
    { child },
  );
}
