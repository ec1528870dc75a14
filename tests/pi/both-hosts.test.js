// Each scenario runs in pi and under wasmtime, and every request must hold the same messages.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { createAssistantMessageEventStream, fauxAssistantMessage } from "@earendil-works/pi-ai";
import { asBlocks } from "../rig/blocks.ts";
import { Home, PACKAGE } from "../rig/home.ts";
import { SCENARIOS } from "../scenarios.js";
import { handleIn, tool, world } from "./kit.js";

const FILES = { "a.txt": "a\n" };
const MODEL = {
  id: "claude-scripted",
  name: "scripted",
  reasoning: true,
  input: ["text"],
  maxTokens: 8192,
  cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
};

/** What the model is shown, with random ids numbered in order of appearance. */
function normalise(requests) {
  const ids = [];
  const block = ({ type, text, thinking, name, arguments: args }) =>
    `${type}: ${text ?? thinking ?? `${name} ${JSON.stringify(args)}`}`;
  const message = ({ role, content, summary }) => [
    ["assistant", "toolResult"].includes(role) ? role : "user",
    ...asBlocks(content ?? summary).map((own) =>
      block(own).replace(/^text: The conversation history[^]*?<summary>\n([^]*)\n<\/summary>$/, "text: $1"),
    ),
  ];
  const text = JSON.stringify(
    requests.map((messages) => messages.filter(({ role }) => role !== "system").map(message)),
  );
  return JSON.parse(
    text.replace(/\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b/g, (id) => `#${ids.indexOf(id) + 1 || ids.push(id)}`),
  );
}

async function inPi(t, { steps, responses, window, settings }) {
  const [requests, script] = [[], [...responses]];
  let [summary, discards] = ["", false];
  const extension = (pi) => {
    pi.registerProvider("scripted", {
      api: "scripted",
      baseUrl: "http://127.0.0.1:1",
      apiKey: "key",
      models: [{ ...MODEL, contextWindow: window }],
      streamSimple(model, { messages }) {
        requests.push(structuredClone(messages));
        const seen = JSON.stringify(messages.filter(({ role }) => role !== "system").map(({ content }) => content));
        const content = JSON.parse(
          JSON.stringify(script.shift()).replace(/\$(ep|af|fk|cp|cw)/g, (_, kind) => handleIn(seen, kind)),
        );
        const stopReason = content.some((block) => block.type === "toolCall") ? "toolUse" : "stop";
        const message = {
          ...fauxAssistantMessage(content, { stopReason }),
          api: model.api,
          provider: model.provider,
          model: model.id,
        };
        const stream = createAssistantMessageEventStream();
        stream.push({ type: "done", reason: stopReason, message });
        return stream;
      },
    });
    pi.on("turn_end", ({ entries }) =>
      discards && entries.length > 0 ? ((discards = false), { entries: [] }) : undefined,
    );
    pi.on("session_before_compact", ({ branchEntries }) => {
      const firstKeptEntryId = branchEntries.findLast(({ message }) => message?.role === "user").id;
      return summary ? { compaction: { summary, firstKeptEntryId, tokensBefore: 0 } } : undefined;
    });
  };
  const tools = [
    tool("run", ({ say, times = 1 }) => say.repeat(times)),
    tool("write", ({ path, content }) => w.home.write(path, content) && "written"),
  ];
  const defaults = { defaultTools: [], compaction: { keepRecentTokens: 1 } };
  const w = await world(t, {
    extensions: [extension],
    tools,
    settings: { ...defaults, ...settings },
    before: (home) => home.repository(FILES),
  });
  const select = () => w.session.setModel(w.session.modelRuntime.getModel("scripted", MODEL.id));
  const actions = {
    prompt: (text) => w.session.prompt(text),
    fold: (since) => w.command(`/fold ${since}`),
    rollover: (on) => w.command(`/context-management ${on ? "on" : "off"}`),
    unfoldLatest: async () => w.command(`/unfold ${(await w.command("/episodes")).match(/(?<=^ {2})(ep|af)-\w+/m)[0]}`),
    compact: (text) => ((summary = text), w.session.compact()),
    restart: () => w.restart().then(select),
    discardDrafts: () => (discards = true),
    jumpToEdit: (number) => w.session.navigateTree(w.branch().filter(({ type }) => type === "context_edit")[number].id),
  };
  await select();
  for (const step of steps) {
    const [action, value] = typeof step === "string" ? [step] : Object.entries(step)[0];
    await actions[action](value);
  }
  assert.equal(script.length, 0);
  return requests;
}

function underWasmtime(t, scenario, system) {
  const home = new Home({ url: "", api: "" });
  t.after(() => home.remove());
  home.repository(FILES);
  const input = JSON.stringify({ settings: {}, ...scenario, system, cwd: home.cwd });
  const output = execFileSync(join(PACKAGE, "target/debug/scenario"), { input, encoding: "utf8", maxBuffer: 1 << 28 });
  return output
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  test(name, async (t) => {
    const requests = await inPi(t, scenario);
    const expected = normalise(requests);
    assert.deepEqual(normalise(underWasmtime(t, scenario, requests[0][0])), expected);
    const last = expected.at(-1).flat().join("\n");
    assert.match(last, scenario.shows);
    assert.doesNotMatch(last, scenario.hides);
  });
}
