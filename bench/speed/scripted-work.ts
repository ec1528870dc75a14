// A generated session as work for pi's own tools: real reads and edits, and a real shell whose commands print what the script says.

import type { Json } from "../../tests/rig/blocks.ts";
import type { Home } from "../../tests/rig/home.ts";
import { say, type Step } from "../../tests/rig/provider.ts";
import type { Part } from "../../tests/rig/wire.ts";
import { generateSession } from "../generate.ts";
import { type Recording, toRecording } from "../replay/recording.ts";

/** For pi's `shellCommandPrefix`. These are the only programs that a generated session runs. */
export const SCRIPTED_COMMANDS = "npm() { . ../command.sh; }; grep() { . ../command.sh; }";

export class ScriptedWork {
  readonly prompts: string[] = [];
  /** The project before the first edit. */
  readonly files: Record<string, string> = {};
  readonly #responses: Part[][] = [];
  readonly #results: Recording["results"];

  constructor(responses: number) {
    const { moves, results } = toRecording(generateSession(responses * 2 + 2));
    this.#results = results;
    for (const move of moves) {
      if (this.#responses.length === responses) break;
      if (move.kind === "user") this.prompts.push(textOf(move.content));
      if (move.kind === "response") this.#responses.push(move.parts);
    }
    // The last run is cut short, and has to end.
    this.#responses[responses - 1] = say("Done.");
    for (const part of this.#responses.flat()) {
      if ("tool" in part && part.tool === "read") this.files[part.args.path] ??= textOf(results.get(part.id!)!.content);
    }
  }

  /** The provider's script. Each step leaves the output of its command for the shell to find. */
  steps(home: Home): Step[] {
    return this.#responses.map((parts) => () => {
      for (const part of parts) {
        if (!("tool" in part) || part.tool !== "bash") continue;
        const { content, isError } = this.#results.get(part.id!)!;
        home.write("../command.sh", `echo '${textOf(content)}'; return ${isError ? 1 : 0}`);
      }
      return parts;
    });
  }
}

const textOf = (content: Json[]): string => content.map((block) => block.text).join("\n");
