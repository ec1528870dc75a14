// `pi-pleat search`.

import { parseArgs } from "node:util";
import { openComponent } from "./component.js";
import { findSessions } from "./sessions.js";
import { complain, paint, printable } from "./terminal.js";

const DEFAULT_LIMIT = 30;
const MOST_LIMIT = 100_000;

export const USAGE = `Usage: pi-pleat search [options] QUERY [PATH...]

Words match in any order, best first. '"Text in quotes"' finds every line that has it.
Each hit is FILE:STAMP:LINE: with the line's number in its message.

  -E, --regex     the query is a regular expression
  -n, --limit N   print at most N hits (default: ${DEFAULT_LIMIT})
  --json          one JSON object for each hit, on a line of its own

The exit status is 0 with a hit, 1 with none, and 2 if a file could not be read whole.`;

/** @param {import("../dist/interfaces/exports/pleat-core-project.js").Hit} hit @returns {string} */
function lineOf({ file, stamp, line, speaker, excerpt, handle, isOnLeftBranch }) {
  const address = isOnLeftBranch ? `${handle} ${stamp}` : stamp;
  const place = [paint("magenta", printable(file)), paint("green", address), paint("green", String(line))].join(":");
  return `${place}: ${paint("dim", `${speaker}:`)} ${excerpt}`;
}

/** @param {string[]} args @returns {Promise<number>} */
export async function run(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      regex: { type: "boolean", short: "E" },
      limit: { type: "string", short: "n" },
      json: { type: "boolean" },
    },
  });
  const [query, ...paths] = positionals;
  if (!query?.trim()) throw new Error("search needs a query");
  const limit = Number(values.limit ?? DEFAULT_LIMIT);
  if (!Number.isInteger(limit) || limit < 1 || limit > MOST_LIMIT)
    throw new Error(`--limit takes a whole number from 1 to ${MOST_LIMIT}, not "${values.limit}"`);
  const { files, cwd } = findSessions(paths);
  const { root, job } = openComponent();
  root.project.offer(files, cwd);

  let found = 0;
  let isComplete = true;
  // Memory holds only so many sessions at a time, and the newest come first.
  do {
    await job((id) => root.project.find(id, query.trim(), values.regex ?? false, limit - found));
    const lines = root.project.hits().map((hit) => (values.json ? JSON.stringify(hit) : lineOf(hit)));
    if (lines.length > 0) console.log(lines.join("\n"));
    found += lines.length;
    for (const complaint of root.project.skipped()) {
      complain(complaint);
      isComplete = false;
    }
    root.project.moveOn();
  } while (found < limit && root.project.unsearched() > 0);
  if (found === limit && process.stdout.isTTY) complain(`stopped at ${limit} hits; --limit gives more`);
  if (!isComplete) return 2;
  return found > 0 ? 0 : 1;
}
