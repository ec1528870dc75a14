// Plays session files through the real pi, one arm after another.

import { basename } from "node:path";
import { ARMS, type Conditions, type FileResult, type Played } from "./outcome.ts";
import { play } from "./play.ts";
import { readBranch, toRecording } from "./recording.ts";

export async function playThroughPi(files: string[], conditions: Conditions[]): Promise<FileResult[]> {
  const results: FileResult[] = [];
  for (const file of files) results.push(await playFile(file, conditions).catch((error: Error) => error));
  return results;
}

async function playFile(file: string, all: Conditions[]): Promise<Played[]> {
  const recording = toRecording(readBranch(file));
  if (recording.moves.length === 0) throw new Error("it has no response to replay");
  const results: Played[] = [];
  for (const [at, conditions] of all.entries()) {
    const played: Played = new Map();
    for (const arm of ARMS) {
      console.error(`${basename(file)}, ${arm}${all.length > 1 ? ` (${at + 1} of ${all.length})` : ""}`);
      played.set(arm, await play(recording, arm, conditions));
    }
    results.push(played);
  }
  return results;
}
