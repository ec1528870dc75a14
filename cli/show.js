// `pi-pleat show`.

import { existsSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { openComponent } from "./component.js";
import { findSessions } from "./sessions.js";
import { paint } from "./terminal.js";

export const USAGE = `Usage: pi-pleat show [--json] SESSION [STAMP or HANDLE]

Prints a turn (t13), a thread (ep-1a2b3c4d), or a turn of a fork or a left branch (HANDLE STAMP).
With neither, it prints the context as the model last saw it.
SESSION is a file, or the start of the id of one of this project's sessions.`;

/** pi names a file by its time and its id. @param {string} session @returns {string} */
function fileOf(session) {
  if (existsSync(session) || !/^[\da-f-]{4,}$/i.test(session)) return session;
  const matching = findSessions([]).files.filter((file) => basename(file).includes(`_${session.toLowerCase()}`));
  if (matching.length > 1) throw new Error(`${matching.length} sessions have an id that starts with ${session}`);
  return matching[0] ?? session;
}

/** @param {string[]} args @returns {Promise<number>} */
export async function run(args) {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { json: { type: "boolean" } } });
  const [session, ...rest] = positionals;
  if (!session) throw new Error("show needs a session file");
  const file = fileOf(session);
  const address = rest.join(" ");
  const text = openComponent().root.project.show(file, address).trimEnd();
  if (values.json) console.log(JSON.stringify({ file, address: address || null, text }));
  else console.log(text.replace(/^--- .* ---$/gm, (heading) => paint("cyan", heading)));
  return 0;
}
