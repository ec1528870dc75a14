// Another extension masks a value. Nothing that we send may get round it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ExtensionRunner } from "@earendil-works/pi-coding-agent";
import pleat from "../../host-js/index.ts";
import { runPi } from "../rig/cli.ts";
import { PACKAGE } from "../rig/home.ts";
import { bash, call, fold, handleIn, log, logs, place, read, run, say, textOf, think, until, world } from "./kit.js";

const SECRET = "hunter2";
const HOOKS = ["context", "context_with_system", "before_provider_request"];
const WAYS = ["in place", "by a new value"];
const ORDERS = ["before", "after"];

/** Stands alone, so that its source can be an extension file. */
function mask(pi, hook, way) {
  const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll("hunter2", "MASKED"));
  pi.on(hook, ({ messages, payload }) => {
    if (way === "by a new value") return payload ? masked(payload) : { messages: masked(messages) };
    for (const message of messages ?? payload.messages) Object.assign(message, masked(message));
    return undefined;
  });
}

const fork = (task = "Do it.") => call("fork", { task });
const writeSecret = (home) => home.write("config.txt", `password=${SECRET}\n`);
const askLatest = (kind) => (request) => call("ask", { handle: handleIn(request.text, kind), question: "Password?" });

function worldWith(t, other, order = "before", options = {}) {
  const extensions = order === "before" ? [other, pleat] : [pleat, other];
  return world(t, { without: true, extensions, before: writeSecret, ...options });
}

function assertNeverSent(provider) {
  const leaks = provider.requests.flatMap(({ body }, at) => (JSON.stringify(body).includes(SECRET) ? [at] : []));
  assert.deepEqual(leaks, [], "the requests that hold the secret");
}

/** The value is in a fork's prefix, in a result of its own, and in a thread that is asked. */
const SIDE_WORK = [
  read("config.txt"),
  fork(),
  bash("cat config.txt"),
  say("Forked."),
  fold("t2"),
  askLatest("ep"),
  say("Asked."),
];

function assertSideWorkMasked(provider) {
  assertNeverSent(provider);
  const [, , inherited, own, , , asked] = provider.requests;
  assert.match(inherited.text, /password=MASKED[^]*you are the fork/);
  assert.match(own.text, /you are the fork[^]*password=MASKED/);
  assert.match(asked.text, /password=MASKED[^]*Question: Password\?/);
}

for (const hook of HOOKS) {
  for (const way of WAYS) {
    for (const order of ORDERS) {
      const masker = `a ${hook} hook that masks ${way}, loaded ${order} us`;

      test(`ask and fork pass through ${masker}`, async (t) => {
        const w = await worldWith(t, (pi) => mask(pi, hook, way), order);
        await w.prompt("Go.", ...SIDE_WORK);
        assertSideWorkMasked(w.provider);
      });

      test(`what /unfold brings back passes through ${masker}`, async (t) => {
        const w = await worldWith(t, (pi) => mask(pi, hook, way), order);
        await w.prompt("Go.", read("config.txt"), fold("t2"), run("more"));
        assert.doesNotMatch(w.seen, /password/);
        await w.command(`/unfold ${handleIn(w.seen)}`);
        await w.prompt("Again.");
        assertNeverSent(w.provider);
        assert.match(w.seen, /password=MASKED/);
      });
    }
  }
}

for (const [hook, order] of [
  ["context", "before"],
  ["before_provider_request", "after"],
]) {
  test(`under the CLI, ask, fork and /unfold pass through a ${hook} hook loaded ${order} us`, async (t) => {
    const { home, provider } = await place(t);
    writeSecret(home);
    const masker = home.write("../mask.js", `export default (pi) => (${mask})(pi, "${hook}", "by a new value");`);
    const flags = (order === "before" ? [masker, PACKAGE] : [PACKAGE, masker]).flatMap((path) => ["-e", path]);
    provider.script.push(...SIDE_WORK, say("Done."), say("Done again."));
    assert.equal((await runPi(home, [...flags, "-p", "Go."])).stdout, "Done.\n");
    assertSideWorkMasked(provider);
    await runPi(home, [...flags, "--continue", "-p", `/unfold ${handleIn(provider.last.text)}`, "Again."]);
    assertNeverSent(provider);
    assert.match(provider.last.text, /password=MASKED/);
  });
}

test("a fold is masked from its first request, before its edits are stored", async (t) => {
  const w = await worldWith(t, (pi) => mask(pi, "context", "in place"));
  await w.prompt("Go.", read("config.txt"), ...logs("work", 30));
  assert.ok(handleIn(w.seen, "af"));
  assertNeverSent(w.provider);
});

test("a patch leaves pi's system messages where they are, and idle warming on", async (t) => {
  const systems = [];
  const observer = (pi) => {
    mask(pi, "context", "in place");
    pi.on("context_with_system", ({ messages }) => void systems.push(messages.filter(({ role }) => role === "system")));
  };
  const model = { promptCache: { short: 300 }, compat: { forceAdaptiveThinking: true } };
  const w = await worldWith(t, observer, "before", { model, settings: { cacheWarming: "idle" } });
  await w.prompt("Go.", read("config.txt"), run(log("large", 40_000)), fold("t2"), run("more"));
  const handle = handleIn(w.seen);
  w.session.setActiveToolsByName(w.session.getActiveToolNames().filter((name) => name !== "write"));
  await w.prompt("With fewer tools.");
  const before = systems.at(-1);
  await w.command(`/unfold ${handle}`);
  await w.prompt("Again.");
  assert.match(w.seen, /password=MASKED/);
  assert.equal(before.length, 2);
  assert.deepEqual(systems.at(-1), before);
  assert.equal(w.session.cacheWarmingStatus.state, "scheduled", w.session.cacheWarmingStatus.reason);
});

const NARROW_MASKERS = {
  "the results of reading one path": (pi) =>
    pi.on("context", ({ messages }) => {
      const calls = messages.flatMap(({ role, content }) => (role === "assistant" ? content : []));
      const ids = calls.filter((block) => block.arguments?.path === "config.txt").map((block) => block.id);
      for (const message of messages) {
        if (message.toolName === "read" && ids.includes(message.toolCallId)) message.content[0].text = "MASKED";
      }
    }),
  "the payload's tool results": (pi) =>
    pi.on("before_provider_request", ({ payload }) => {
      for (const block of payload.messages.flatMap((message) => message.content)) {
        if (block.type !== "tool_result") continue;
        block.content = JSON.parse(JSON.stringify(block.content).replaceAll(SECRET, "MASKED"));
      }
    }),
};

for (const [name, masker] of Object.entries(NARROW_MASKERS)) {
  for (const [extent, count] of [
    ["all of a thread", 0],
    ["part of a thread", 12],
  ]) {
    test(`passages from ${extent} pass through a hook that masks only ${name}`, async (t) => {
      const settings = { episodes: { autoFold: false }, compaction: { keepRecentTokens: 1 } };
      const w = await worldWith(t, masker, "after", { settings });
      await w.prompt("Go.", read("config.txt"), ...logs("work", count, 9000));
      await w.session.compact();
      await w.prompt("More.");
      await w.prompt("Ask.", askLatest("cp"), say("Asked."));
      assert.match(textOf(w.results("ask")[0]), count ? /passages that fit/ : /all of which fit/);
      // pi's own summary request passes through no hook.
      const asked = w.provider.requests.at(-2);
      assert.doesNotMatch(asked.text, new RegExp(SECRET));
      assert.match(asked.text, /MASKED[^]*Question: Password\?/);
    });
  }
}

test("parallel forks each keep their own messages and cache, behind slow hooks", async (t) => {
  let waiting = 0;
  const slow = (pi) => {
    pi.on("before_provider_request", async ({ payload }) => {
      if (!JSON.stringify(payload.messages).includes("you are the fork")) return undefined;
      waiting++;
      await until(() => waiting >= 2);
      return structuredClone(payload);
    });
  };
  const w = await worldWith(t, slow);
  const answer = ({ text }) => say(`Did ${text.match(/Task: (\w+)/)[1]}.`);
  await w.prompt("Go.", run(log("context")), think("both", [...fork("one"), ...fork("two")]), answer, answer);
  assert.deepEqual(
    w.results("fork").map((result) => textOf(result).split("\n")[0]),
    ["Did one.", "Did two."],
  );
  for (const { blocks } of w.provider.requests.slice(2, 4)) {
    const marked = blocks.filter((block) => block.value.cache_control);
    assert.match(marked.at(-2).texts.join(), /\[t2\]$/, "the breakpoint is where the parent's request ended");
  }
});

test("a side request gets the headers that hooks add", async (t) => {
  const tagged = (pi) => pi.on("before_provider_headers", ({ headers }) => void (headers["x-team"] = "blue"));
  const fetches = t.mock.method(globalThis, "fetch");
  const w = await worldWith(t, tagged);
  await w.prompt("Go.", fork(), say("Forked."));
  const teams = fetches.mock.calls.map(({ arguments: [, init] }) => new Headers(init.headers).get("x-team"));
  assert.deepEqual(teams, ["blue", "blue", "blue"]);
});

test("after /reload side requests pass through the hooks once", async (t) => {
  const suffix = (pi) => pi.on("context", ({ messages }) => void (messages[0].content[0].text += " Seen."));
  const w = await world(t, { extensions: [suffix] });
  await w.session.reload();
  await w.prompt("Go.", fork(), say("Forked."));
  assert.match(w.provider.requests[1].text, /^Go\. Seen\.\n[^]*you are the fork/);
});

/** As in a pi whose runner is not of the class that it exports. */
function hideRunner(t) {
  const { bindCore, assertActive } = ExtensionRunner.prototype;
  t.mock.method(ExtensionRunner.prototype, "bindCore", function (...actions) {
    this.assertActive = assertActive;
    bindCore.apply(this, actions);
  });
}

test("with the hooks out of reach and no request changed, ask, fork and /unfold work", async (t) => {
  hideRunner(t);
  const w = await world(t, { before: writeSecret });
  await w.prompt("Go.", ...SIDE_WORK);
  assert.match(w.seen, /Asked\./);
  await w.command(`/unfold ${handleIn(w.seen)}`);
  await w.prompt("Again.");
  assert.match(w.seen, /password=hunter2[^]*Forked\./);
  assert.deepEqual(w.warnings(), []);
});

for (const [hook, way, order] of [
  ["context", "in place", "after"],
  ["context_with_system", "by a new value", "after"],
  ["before_provider_request", "by a new value", "before"],
  ["before_provider_request", "in place", "after"],
]) {
  test(`with the hooks out of reach, a ${hook} hook that masks ${way} ${order} us stops ask and fork`, async (t) => {
    hideRunner(t);
    const w = await worldWith(t, (pi) => mask(pi, hook, way), order);
    await w.prompt("Go.", read("config.txt"), fork(), fold("t2"), askLatest("ep"));
    for (const name of ["fork", "ask"]) {
      assert.match(textOf(w.results(name)[0]), /nothing was sent, because another extension changes/);
    }
    await w.command(`/unfold ${handleIn(w.seen)}`);
    await w.prompt("Again.");
    assertNeverSent(w.provider);
    assert.equal(w.warnings().filter((text) => text.includes("cannot reach")).length, 1);
  });
}
