// `pi-pleat savings`: what folding would save on recorded sessions, or did save.

import { statSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { readCatalogue } from "./catalogue.js";
import { chart } from "./chart.js";
import { estimateAll } from "./estimates.js";
import { loadSavings } from "./savings-export.js";
import { findSessions } from "./sessions.js";
import { complain, printable } from "./terminal.js";

export const USAGE = `Usage: pi-pleat savings [PATH...] [--json] [--chart FILE]

Estimates by replay what pi-pleat would save on each session, at its own model's window and prices.
A session that ran with pi-pleat reports what it did save. No model is called.

  PATH           A session file or a folder of them. The default is the current project's sessions
  --json         Print the figures as one JSON object
  --chart FILE   Also draw them, in a file whose name ends in .svg

The exit status is 2 if a file could not be read. The others are still reported.`;

/** @param {string[]} args @returns {Promise<number>} */
export async function run(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { json: { type: "boolean" }, chart: { type: "string" } },
  });
  const { files, cwd } = findSessions(positionals);
  if (values.chart !== undefined) checkChartFile(values.chart, files);

  const outcomes = await estimateAll(files, { catalogue: await readCatalogue(), cwd });
  const failed = outcomes.filter(({ cause }) => cause !== undefined);
  const estimates = outcomes.flatMap(({ estimate }) => estimate ?? []);
  for (const { file, cause } of failed) complain(`${file}: ${cause}`);
  if (estimates.length === 0) {
    if (failed.length > 0) return 2;
    throw new Error(`no session was recorded in ${cwd}; name a file or a folder`);
  }

  const { text, json } = loadSavings((panic) => process.stderr.write(panic)).report(estimates);
  /** @type {import("./chart.js").Report} */
  const report = JSON.parse(json);
  for (const { file, warnings } of report.sessions) {
    for (const warning of warnings) complain(`${file}: ${warning}`);
  }
  console.log(values.json ? JSON.stringify({ ...report, failed }) : printable(text));
  if (values.chart !== undefined) writeFileSync(values.chart, chart(report));
  return failed.length > 0 ? 2 : 0;
}

/** @param {string} file @param {string[]} inputs */
function checkChartFile(file, inputs) {
  const existing = identity(file);
  if (existing && inputs.some((input) => identity(input) === existing)) {
    throw new Error(`${file} is an input, and the chart would overwrite it`);
  }
  // With FILE left out, the first session would be taken for it.
  if (!/\.svg$/i.test(file)) throw new Error(`${file}: the chart is an SVG image, so its name must end in .svg`);
}

/** The same for every link to a file. @param {string} file @returns {string | undefined} */
function identity(file) {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev}:${stats.ino}`;
}
