// One test's world: the real pi with the package, a strict loopback provider, and a scratch project.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { textIn } from "../rig/conversation.ts";
import { Home } from "../rig/home.ts";
import { call, Provider, say } from "../rig/provider.ts";
import { startPi, tool } from "../rig/session.ts";

export { call, say, think } from "../rig/provider.ts";
export { tool };

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** Results by key, so that their text is not also in the call. */
const outputs = [];
const runTool = tool("run", ({ key }) => outputs[key]);

/** A call whose result is this text, or this whole result. */
export const run = (output) => call("run", { key: outputs.push(output) - 1 });
export const read = (path) => call("read", { path });
export const bash = (command) => call("bash", { command });
export const fold = (since, note = "A note.", until) => call("fold", { since, note, until });
export const edit = (path, oldText, newText) => call("edit", { path, edits: [{ oldText, newText }] });

/** About this many tokens of output that names itself. */
export const log = (name, tokens = 2000) =>
  `${name} begins\n${"some ordinary line of build output here\n".repeat(tokens / 13)}`;
export const logs = (name, count, tokens) => Array.from({ length: count }, (_, n) => run(log(`${name}-${n}`, tokens)));

export const textOf = (message) => message.content.map((block) => block.text ?? "").join("\n");
export const sideFolder = (w) => w.file.replace(".jsonl", ".episodes");
export const handleIn = (text, kind = "ep") => text.match(new RegExp(`\\b${kind}-[0-9a-f]{8}\\b`, "g"))?.at(-1);

export async function until(condition) {
  for (let waited = 0; !(await condition()); waited += 10) {
    assert.ok(waited < 20_000, `never happened: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

/** Puts a git on the path that does not start until the file `../go` exists. */
export function holdGit(t, home) {
  const [path, real] = [process.env.PATH, execFileSync("which", ["git"], { encoding: "utf8" }).trim()];
  const script = `#!/bin/sh\nuntil [ -e ${home.root}/go ]; do sleep 0.02; done\nexec ${real} "$@"\n`;
  chmodSync(home.write("../bin/git", script), 0o755);
  process.env.PATH = `${home.root}/bin:${path}`;
  t.after(() => (process.env.PATH = path));
}

/** The model makes this move, and a held git starts a moment later. */
export const releasingGit = (w, step) => () => {
  setTimeout(() => w.home.write("../go", ""), 200);
  return step;
};

/** A provider and a home, cleaned up with the test, which fails if a request was rejected. */
export async function place(t, options = {}) {
  const provider = await new Provider(options.service ?? options.api).listen();
  const home = new Home(provider, options);
  const cleanups = [];
  t.after(async () => {
    provider.close();
    for (const cleanup of cleanups) await cleanup();
    home.remove();
    assert.deepEqual(provider.rejected, []);
    assert.equal(provider.script.length, 0, "the script was used up");
  });
  return { provider, home, cleanups };
}

/** A rule: pi makes up a result for a call that is shown without one, which must not hide a real one. */
const loggedResultsAreShown =
  (w) =>
  ({ messages }) => {
    const isStandIn = (text) => text.endsWith("No result provided");
    // OpenAI's ids are stored with the item's id after a bar.
    const isLogged = (id) =>
      w.branch().some(({ message }) => message?.toolCallId?.split("|")[0] === id && !isStandIn(textOf(message)));
    const lost = messages.find(
      (message) => message.resultOf && isStandIn(textIn(message)) && isLogged(message.resultOf),
    );
    return lost && !w.mayLackResults ? `${lost.resultOf} is shown without the result that the log holds` : undefined;
  };

export async function world(t, options = {}) {
  const { provider, home, cleanups } = await place(t, options);
  await options.before?.(home);
  const start = async (more) => {
    const { extensions, tools = [], manager, without, cutAmongEdits } = { ...options, ...more };
    // Nothing completes half a batch of edits for plain pi.
    w.mayLackResults = without && cutAmongEdits;
    Object.assign(w, await startPi(home, { extensions, tools: [runTool, ...tools], manager, without }));
    if (options.service) assert.equal(w.session.model.baseUrl, provider.url, "the model is on the loopback server");
  };
  const checkNoFault = () =>
    assert.deepEqual([...w.errors, ...w.warnings().filter((text) => text.includes("internal fault"))], []);
  const w = {
    provider,
    home,
    /** Everything in the last request. */
    get seen() {
      return provider.last.text;
    },
    get file() {
      return w.session.sessionFile;
    },
    branch: () => w.session.sessionManager.getBranch(),
    results: (name) =>
      w
        .branch()
        .flatMap(({ message }) => (message?.role === "toolResult" && message.toolName === name ? [message] : [])),
    warnings: () => w.notices.filter(({ level }) => level === "warning").map(({ text }) => text),

    /** One run: the model makes these moves and then says that it is done. */
    async prompt(text, ...steps) {
      provider.script.push(...steps, say("Done."));
      await w.session.prompt(text);
    },
    /** The text of one tool's result. */
    async use(name, args) {
      await w.prompt(`Use ${name}.`, call(name, args));
      return textOf(w.results(name).at(-1));
    },
    /** What a command tells the user. */
    async command(text) {
      const before = w.notices.length;
      await w.session.prompt(text);
      await w.session.waitForIdle();
      return w.notices
        .slice(before)
        .map((notice) => notice.text)
        .join("\n");
    },
    /** Opens the session file anew, after `rewrite` has had its lines. */
    async restart({ rewrite = (lines) => lines, file = w.file, ...more } = {}) {
      checkNoFault();
      await w.stop();
      writeFileSync(file, rewrite(readFileSync(file, "utf8").split(/(?<=\n)/)).join(""));
      await start({ ...more, manager: SessionManager.open(file) });
    },
  };
  provider.rules.push(loggedResultsAreShown(w));
  await start();
  cleanups.push(async () => {
    await w.stop();
    if (!options.expectsErrors) checkNoFault();
  });
  return w;
}

export const autoFolds = (w) => w.branch().filter((entry) => entry.customType === "pi-pleat-auto-fold");

/** Noisy commands until auto-fold has acted once more, as steps of a run. */
export function untilFolded(w) {
  let before;
  const step = () => {
    before ??= autoFolds(w).length + 1;
    // The first fold may come before the noise has pushed the earlier steps out of the recent ones.
    if (autoFolds(w).length > before) return run(log("noise", 100));
    w.provider.script.unshift(step);
    return run(log("noise", 4000));
  };
  return step;
}

/** A run that ends with this answer. */
export async function exchange(w, prompt, ...steps) {
  w.provider.script.push(...steps.map((step) => (typeof step === "string" ? say(step) : step)));
  await w.session.prompt(prompt);
}

export const source = (name, lines) =>
  Array.from({ length: lines }, (_, n) => `export const ${name}${n} = compute(${n});`).join("\n");
