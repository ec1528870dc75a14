// Runs the real pi with a scripted model on a scratch repository, over four prompts. The model never
// folds, so auto-fold does. It needs no API key.

import assert from "node:assert/strict";
import type { Block } from "../tests/rig/blocks.ts";
import { runPi } from "../tests/rig/cli.ts";
import { Home, PACKAGE } from "../tests/rig/home.ts";
import { call, Provider, say } from "../tests/rig/provider.ts";
import type { Part } from "../tests/rig/wire.ts";

const BUILD = `import { readFileSync } from "node:fs";
for (let n = 1; n <= 300; n++) console.log(\`compiling module \${n} of 300: src/generated/module-\${n}.js\`);
const config = JSON.parse(readFileSync("config.json", "utf8"));
const problem = typeof config.port !== "number" ? "E4102: port must be a number" : !config.host && "E4117: host is missing";
if (problem) { console.log(\`error: \${problem}\`); process.exit(1); }
console.log("build passed");
`;
const CART = `export function total(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}

export const isEmpty = (items) => items.length === 0;
`;
/** A longer result is shown by its first line and its size. */
const SHOWN_LINES = 16;

const build = call("bash", { command: "node build.mjs" });
const edit = (path: string, oldText: string, newText: string): Part[] =>
  call("edit", { path, edits: [{ oldText, newText }] });

const CONVERSATION: Record<string, Part[][]> = {
  "Make the build pass.": [
    build,
    edit("config.json", '"8080"', "8080"),
    build,
    edit("config.json", "8080", '8080, "host": "localhost"'),
    build,
    say("The build passes. config.json needed a numeric port and a host."),
  ],
  "Why is the cart total wrong?": [
    call("read", { path: "cart.js" }),
    build,
    build,
    say("total() ignores quantities.\nA) Multiply in total().\nB) Store one row per unit.\nWhich do you want?"),
  ],
  A: [
    edit(
      "cart.js",
      "  for (const item of items) sum += item.price;",
      "  for (const item of items) sum += item.price * item.count;",
    ),
    build,
    call("bash", { command: "node open-pr.mjs" }),
    build,
    call("bash", { command: "git status --short" }),
    call("bash", { command: "git diff --stat" }),
    build,
    say("Done: the total now counts quantities."),
  ],
  "What was the very first build error?": [
    call("recall", { query: '"port must be"', limit: 1 }),
    say("It was E4102: port must be a number."),
  ],
};

function show({ role, value, texts, tokens }: Block): string {
  const who = { tool_use: "call", tool_result: "result" }[value.type as string] ?? (role === "user" ? "user" : "agent");
  const text = value.type === "tool_use" ? `${value.name} ${JSON.stringify(value.input)}` : texts.join("\n").trim();
  const lines = text.split("\n");
  const shown = lines.length > SHOWN_LINES ? [lines[0], `(a recent result, still whole: ${tokens} tokens)`] : lines;
  return `${who.padStart(7)} │ ${shown.join("\n        │ ")}`;
}

const provider = await new Provider().listen();
const home = new Home(provider);
home.repository({
  "build.mjs": BUILD,
  "config.json": '{ "port": "8080" }\n',
  "cart.js": CART,
  "open-pr.mjs": 'console.log("Opened pull request #4711")',
});
provider.script.push(...Object.values(CONVERSATION).flat());

try {
  const { status, stderr } = await runPi(home, ["-e", PACKAGE, "-p", ...Object.keys(CONVERSATION)]);
  assert.deepEqual([status, provider.rejected, provider.script.length], [0, [], 0], stderr);
  const sizes = provider.requests.map((request) => request.bill.tokens);
  const folded = sizes.findLastIndex((size, at) => size < (sizes[at - 1] ?? 0));
  assert.ok(folded > 0, "auto-fold has acted");
  assert.ok(/af-\w+ t2 bash: error: E4102/.test(provider.last.text), provider.last.text.slice(-500));

  console.log("pi, with a scripted model that never folds. The last request, as the model gets it:\n");
  for (const block of provider.last.blocks) if (block.message >= 0) console.log(show(block));
  console.log(`\nTokens in each request: ${sizes.join(", ")}`);
  console.log(
    `Auto-fold took the context from ${sizes[folded - 1]} tokens to ${sizes[folded]}. pi told the user:\n\n${stderr.trim()}`,
  );
} finally {
  provider.close();
  home.remove();
}
