import { execFile } from "node:child_process";
import type { Git, Waiting } from "../wit.ts";
import { type Ending, Launcher, type Program } from "./launcher.ts";
import type { Work } from "./waiting.ts";

export function gitPort(cwd: string, work: Work, launcher: Launcher): typeof Git {
  return {
    run: (command) =>
      work.ticket(async (signal): Promise<Waiting.Outcome> => {
        const program = { ...command, name: "git", cwd, signal };
        const ending = await (Launcher.canRun(program) ? launcher.run(program) : runDirectly(program));
        return typeof ending === "string" ? { tag: "failed", val: { tag: ending } } : { tag: "git", val: ending };
      }),
  };
}

export function runDirectly(program: Program): Promise<Ending> {
  const { cwd, signal, timeoutMs: timeout, maxOutput: maxBuffer } = program;
  const env = { ...process.env, ...Object.fromEntries(program.env) };
  return new Promise((resolve) => {
    const child = execFile(
      program.name,
      program.args,
      { cwd, env, encoding: "buffer", windowsHide: true, timeout, maxBuffer, signal },
      (error, stdout) => {
        if (error?.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") resolve("too-large");
        else if (error?.killed) resolve("timed-out");
        else if (error?.code === "ENOENT") resolve("unavailable");
        else resolve({ succeeded: !error, stdout });
      },
    );
    // It may exit without reading, and its status then says why.
    child.stdin?.on("error", () => {}).end(program.stdin);
  });
}
