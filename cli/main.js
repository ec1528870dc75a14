#!/usr/bin/env node
// The `pi-pleat` command. It is JavaScript because Node does not strip types under node_modules.

import { readFileSync } from "node:fs";
import { complain } from "./terminal.js";

const USAGE = `Usage: pi-pleat COMMAND [options]

  savings [PATH...]                What pi-pleat would save on your sessions, or did save
  search QUERY [PATH...]           Find text in sessions
  show SESSION [STAMP or HANDLE]   Print a turn, a thread, or the context as the model last saw it

A PATH is a session file or a folder of them. The default is the current project's sessions.
Each command takes --json and --help, and none changes its input.`;

/** @type {Map<string, () => Promise<{ USAGE: string, run(args: string[]): Promise<number> }>>} */
const COMMANDS = new Map();
COMMANDS.set("savings", () => import("./savings.js"));
COMMANDS.set("search", () => import("./search.js"));
COMMANDS.set("show", () => import("./show.js"));

/** @param {string[]} args @returns {Promise<number>} The exit status. */
async function main([name = "", ...args]) {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const given = (/** @type {string[]} */ ...flags) => [name, ...options].some((arg) => flags.includes(arg));
  const command = await COMMANDS.get(name)?.();
  if (given("--version", "-V")) {
    console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
  } else if (given("--help", "-h") || name === "help") {
    console.log(command?.USAGE ?? USAGE);
  } else if (command) {
    return command.run(args);
  } else {
    complain(name ? `there is no command "${name}"` : "a command is needed");
    console.error(`\n${USAGE}`);
    return 2;
  }
  return 0;
}

// Whoever closed the pipe has all that they wanted.
process.stdout.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
  if (error.code !== "EPIPE") complain(error.message);
  process.exit(error.code === "EPIPE" ? 0 : 2);
});

process.exitCode = await main(process.argv.slice(2)).catch((error) => {
  complain(error instanceof Error ? error.message : String(error));
  return 2;
});
