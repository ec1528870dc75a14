// All the CPU time that a session takes in pi and the programs that it starts, with the package and without.

import { runPi } from "../../tests/rig/cli.ts";
import { Home, PACKAGE, PI_CLI } from "../../tests/rig/home.ts";
import { Provider } from "../../tests/rig/provider.ts";
import { printTable, times } from "../table.ts";
import { median, ms } from "./measure.ts";
import { SCRIPTED_COMMANDS, ScriptedWork } from "./scripted-work.ts";

const SIZES = [
  { responses: 300, rounds: 3 },
  { responses: 3000, rounds: 1 },
];

/** The time of a child that pi has not collected would go uncounted, so where Linux shows one, the run fails. */
const NO_ORPHANS = `import { existsSync, readFileSync } from "node:fs";
process.on("exit", () => {
  const children = "/proc/thread-self/children";
  if (!existsSync(children) || readFileSync(children, "utf8") === "") return;
  console.error("pi left a child process behind");
  process.exitCode = 1;
});`;
const NODE = [process.execPath, "--import", `data:text/javascript,${encodeURIComponent(NO_ORPHANS)}`];

/** Node cannot tell what its children used. The shell's `times` can, and its last line counts all descendants. */
const TIMED_PI = ["sh", "-c", '"$@" >/dev/null && times', "sh", ...NODE, PI_CLI];

interface Setting {
  withPackage: boolean;
  inRepository: boolean;
}

/** User and system time in milliseconds, from pi's start to its exit. The provider is in this process, and so left out. */
export async function cpuTime(work: ScriptedWork, { withPackage, inRepository }: Setting): Promise<number> {
  const provider = await new Provider().listen();
  // Plain pi does not look after bound thinking, so it gets the lenient API that it asks for.
  Object.assign(provider, { keepsRequests: false, dropsUnboundThinking: !withPackage });
  const home = new Home(provider, { settings: { shellCommandPrefix: SCRIPTED_COMMANDS } });
  try {
    if (inRepository) home.repository(work.files);
    else for (const [path, text] of Object.entries(work.files)) home.write(path, text);
    provider.script.push(...work.steps(home));
    const extension = withPackage ? ["-e", PACKAGE] : [];
    const { status, stdout, stderr } = await runPi(home, [...extension, "-p", ...work.prompts], TIMED_PI);
    if (status !== 0 || provider.script.length > 0 || provider.rejected.length > 0)
      throw new Error(`the run does not count: ${provider.rejected[0] ?? stderr}`);
    return descendantsTime(stdout);
  } finally {
    provider.close();
    home.remove();
  }
}

function descendantsTime(report: string): number {
  const found = report.match(/(\d+)m([\d.,]+)s (\d+)m([\d.,]+)s\s*$/);
  if (!found) throw new Error(`the shell's times are not readable: ${report}`);
  const part = (at: number): number => Number(found[at]!.replace(",", "."));
  return ((part(1) + part(3)) * 60 + part(2) + part(4)) * 1000;
}

export async function benchCpu(): Promise<void> {
  const rows: string[][] = [];
  for (const { responses, rounds } of SIZES) {
    const work = new ScriptedWork(responses);
    for (const inRepository of [true, false]) {
      const plain: number[] = [];
      const ours: number[] = [];
      for (let round = 0; round < rounds; round++) {
        // At the same time, so that both meet the same load on the machine.
        const [without, withIt] = await Promise.all([
          cpuTime(work, { withPackage: false, inRepository }),
          cpuTime(work, { withPackage: true, inRepository }),
        ]);
        plain.push(without / responses);
        ours.push(withIt / responses);
      }
      rows.push([
        responses.toLocaleString("en"),
        inRepository ? "repository" : "plain folder",
        ms(median(plain)),
        ms(median(ours)),
        times(median(ours) / median(plain)),
      ]);
    }
  }
  printTable("CPU time per request, start and child processes included", [
    ["Responses", "Project", "Plain pi", "With pi-pleat", "Ratio"],
    ...rows,
  ]);
}
