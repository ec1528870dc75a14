// Runs the real pi with a scripted model on a scratch repository: a build loop, a fold, a recall,
// and a rollover. It needs no API key.

import assert from "node:assert/strict";
import { asBlocks } from "../tests/rig/blocks.ts";
import { runPi } from "../tests/rig/cli.ts";
import { Home, PACKAGE } from "../tests/rig/home.ts";
import { call, Provider, type Request, say, type Step } from "../tests/rig/provider.ts";

const BUILD = `import { readFileSync, writeFileSync } from "node:fs";
for (let n = 1; n <= 400; n++) console.log(\`compiling module \${n} of 400: src/generated/module-\${n}.js\`);
const config = JSON.parse(readFileSync("config.json", "utf8"));
const problem = typeof config.port !== "number" ? "E4102: port must be a number" : !config.host && "E4117: host is missing";
if (problem) { console.log(\`error \${problem}\`); process.exit(1); }
writeFileSync("bundle.js", "// built\\n");
console.log("build passed");
`;

const provider = await new Provider().listen();
const home = new Home(provider, { rollover: true });
home.repository({ "build.mjs": BUILD, "config.json": '{ "port": "8080" }\n' });

const lastText = ({ body }: Request): string =>
  asBlocks(asBlocks(body.messages.at(-1).content).at(-1).content ?? body.messages.at(-1).content)
    .map((block) => block.text)
    .join("");
const indent = (text: string): string => text.trimEnd().replace(/^/gm, "    ");
const sizes = new Map<string, number>();

/** Prints the agent's next move beside the size of the context that it was made from. */
function move(title: string, reply: Step, showsResult = false): Step {
  return (request) => {
    if (showsResult) console.log(indent(lastText(request)));
    console.log(`${String(request.bill.tokens).padStart(7)} tokens  ${title}`);
    sizes.set(title, request.bill.tokens);
    return typeof reply === "function" ? reply(request) : reply;
  };
}

const build = call("bash", { command: "node build.mjs" });
const edit = (oldText: string, newText: string): Step =>
  call("edit", { path: "config.json", edits: [{ oldText, newText }] });
const note = "The build passes: config.json needed a numeric port and a host.\nOpen: mention the host in the README";
provider.script.push(
  move("build (fails)", build),
  move("edit config.json", edit('"8080"', "8080")),
  move("build (fails again)", build),
  move("edit config.json again", edit("8080", '8080, "host": "localhost"')),
  move("build (passes)", build),
  move("fold the loop", call("fold", { since: "t2", note })),
  move("answer", say("The build passes."), true),
  move("recall the first error", call("recall", { query: "error port number" })),
  move(
    "save a note",
    call("context_management_update_notes", { action: "write", note: "errors", content: "The first error was E4102." }),
    true,
  ),
  move("roll over", call("context_management_start_new_context", {})),
  move("answer in the new window", say("It was E4102: port must be a number."), true),
);

try {
  console.log("pi, with a scripted model. Each line is a request and what the agent did next.\n");
  const { status, stdout, stderr } = await runPi(home, [
    "-e",
    PACKAGE,
    "-p",
    "Make the build pass.",
    "What was the first error?",
  ]);
  assert.deepEqual([status, provider.rejected, provider.script.length], [0, [], 0], stderr);
  assert.match(lastText(provider.requests[8]!), /error E4102/);
  console.log(`\npi's answer: ${stdout.trim()}`);
  console.log(`The fold took the context from ${sizes.get("fold the loop")} tokens to ${sizes.get("answer")}.`);
} finally {
  provider.close();
  home.remove();
}
