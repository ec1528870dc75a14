// A child process that plays one job after another through pi.

import type { Arm } from "./arms.ts";
import type { Conditions, Outcome } from "./outcome.ts";
import { play } from "./play.ts";
import { readBranch, toRecording } from "./recording.ts";

export interface Job {
  file: string;
  arm: Arm;
  conditions: Conditions;
}

async function run({ file, arm, conditions }: Job): Promise<Outcome> {
  const recording = toRecording(readBranch(file));
  if (recording.moves.length === 0) throw new Error("it has no response to replay");
  return play(recording, arm, conditions);
}

process.on("message", async (job: Job) => process.send!(await run(job).catch((error: Error) => error)));
process.on("disconnect", () => process.exit());
