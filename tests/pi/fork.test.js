import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import {
  bash,
  call,
  fold,
  handleIn,
  log,
  logs,
  run,
  say,
  sideFolder,
  textOf,
  think,
  tool,
  until,
  world,
} from "./kit.js";

const fork = (task = "Do it.") => call("fork", { task });
const outcome = (w, at = -1) => textOf(w.results("fork").at(at));

test("a fork starts from the parent's cached prefix, and only its note and changes come back", async (t) => {
  const w = await world(t, { before: (home) => home.repository({ "a.txt": "a" }) });
  await w.prompt(
    "Go.",
    think("parent", run(log("context", 20_000))),
    think("forking", fork("Make it.")),
    think("child", bash("echo zebra | tee made.txt")),
    say("Made it.\nOpen: polish"),
  );
  const [, parent, child] = w.provider.requests;
  assert.equal(child.blocks[parent.blocks.length - 1].prefix, parent.blocks.at(-1).prefix);
  assert.ok(child.bill.read >= 0.95 * parent.bill.tokens);
  assert.match(child.text, /you are the fork[^]*Task: Make it\./);
  assert.match(
    outcome(w),
    /^Made it\.\nOpen: polish\n\[pleat: fork fk-.{8} finished, 2 turns, \d+k tokens, \$0\.0\d\..*\nOn disk: added made\.txt\./,
  );
  assert.doesNotMatch(w.seen, /zebra/);
  assert.match(JSON.stringify(parent.body.system), /no reviewer/);

  const billed = w.provider.requests.reduce((sum, request) => sum + request.bill.tokens, 0);
  const { input, cacheRead, cacheWrite } = w.session.getSessionStats().tokens;
  assert.equal(input + cacheRead + cacheWrite, billed, "every token is counted once");

  const handle = handleIn(w.seen, "fk");
  await w.restart();
  assert.match(await w.use("recall", { query: "zebra" }), new RegExp(`${handle} t4 bash: zebra`));
  assert.match(await w.use("recall", { turn: "t4", handle }), /reasoning ---\nchild/);
  assert.match(w.seen, /- polish \(fk-/);
  await w.prompt("Ask.", call("ask", { handle, question: "How?" }), (request) =>
    say(/context begins[^]*zebra[^]*Made it/.test(request.text) ? "With tee." : "?"),
  );
  assert.match(w.seen, /With tee\./);
  assert.equal(await w.command("/forks"), `${handle} finished`);
});

test("its tools pass pi's hooks, and those that it cannot call are named up front", async (t) => {
  const guard = (pi) => {
    pi.registerTool({ ...tool("quiz", () => "ran"), exposure: "model-only" });
    pi.on("tool_call", ({ input }) =>
      input.command?.startsWith("rm") ? { block: true, reason: "Not allowed." } : undefined,
    );
  };
  const w = await world(t, { extensions: [guard] });
  await w.prompt("Go.", fork(), [...bash("rm -r ."), ...call("quiz", {}), ...fork()], say("Stuck."));
  assert.match(w.provider.requests[1].text, /do not work here: (quiz, fork|fork, quiz)\./);
  assert.match(
    w.provider.requests[2].text,
    /Not allowed\.[^]*quiz cannot be called inside a fork[^]*cannot start another fork/,
  );
});

test("a prompt that another extension forces is the fork's too", async (t) => {
  const w = await world(t, { extensions: [(pi) => pi.on("before_agent_start", () => ({ systemPrompt: "Forced." }))] });
  await w.prompt("Go.", think("bound", fork()), say("Done it."));
  assert.equal(w.provider.requests[1].body.system[0].text, "Forced.");
});

test("it is refused in a window over 70% full", async (t) => {
  const w = await world(t, { settings: { episodes: { autoFold: false } } });
  await w.prompt("Go.", run(log("big", 140_000)), fork());
  assert.match(outcome(w), /7\d% full, and a fork needs it to be at most 70%/);
});

for (const api of ["anthropic-messages", "openai-completions", "openai-responses"]) {
  test(`${api}: a 429, a cut stream, and two forks that finish out of order`, async (t) => {
    const w = await world(t, { api });
    const troubles = [{ status: 429, message: "rate limit" }, { cutAfter: say("half a reply") }];
    w.provider.fallback = async ({ text }) => {
      if (text.includes("Task: Quick.")) return say("Quick is done.");
      if (!text.includes("Task: Slow.")) return say("Both are done.");
      return troubles.shift() ?? say("Slow is done.");
    };
    w.provider.script.push([...fork("Slow."), ...fork("Quick.")]);
    await w.session.prompt("Go.");
    assert.deepEqual(
      [0, 1].map((at) => outcome(w, at).split("\n")[0]),
      ["Slow is done.", "Quick is done."],
    );
    const ended = w.branch().filter((entry) => entry.customType === "pi-pleat-fork-ended");
    assert.deepEqual(
      ended.map((entry) => entry.data.pleat.title),
      ["Quick.", "Slow."],
    );
    assert.doesNotMatch(JSON.stringify(ended), /half a reply/);
    assert.ok(w.screen.widgets.some((line) => /^fk-.{8} 0:0\d turn 1, waiting for the model$/.test(line)));
  });
}

test("a long fork folds and auto-folds its own work, and recalls it", async (t) => {
  const w = await world(t, { model: { contextWindow: 80_000 } });
  const work = logs("work", 60).map((step) => think("hmm", step));
  await w.prompt(
    "Go.",
    fork(),
    run("alpha"),
    fold("t3", "Own note."),
    ...work,
    call("recall", { query: '"work-1 begins"' }),
    say("Long done."),
  );
  const last = w.provider.requests.at(-2);
  assert.match(last.text, /Task: Do it\.[^]*Own note\.[^]*af-.{8} t6 run: work-1 begins/);
  assert.doesNotMatch(last.text, /alpha/);
  assert.ok(w.provider.requests.every((request) => request.bill.tokens < 64_000));
});

test("Esc stops its model call or its tool, and the record stays", async (t) => {
  const stopped = [];
  const hang = tool("hang", async (_args, _id, signal) => {
    void w.session.abort();
    await once(signal, "abort");
    return `${stopped.push("tool")}`;
  });
  const w = await world(t, { tools: [hang] });
  const hangingModel = async ({ closed }) => {
    void w.session.abort();
    await closed;
    return say(`${stopped.push("model")}`);
  };
  for (const step of [hangingModel, call("hang", {})]) {
    w.provider.script.push(fork(), run("zebra"), step);
    await w.session.prompt("Go.");
    assert.match(outcome(w), /fork fk-.{8} was stopped/);
  }
  await until(() => stopped.length === 2);
  assert.equal((await w.use("recall", { query: "zebra" })).match(/^fk-/gm).length, 2);
});

test("the timeout stops it", async (t) => {
  const w = await world(t, { settings: { episodes: { forkTimeoutMs: 300 } } });
  await w.prompt("Go.", fork(), bash("sleep 600"));
  assert.match(outcome(w), /timed out after 300 ms/);
  assert.ok(w.results("fork")[0].isError);
});

test("branches: the transcript grows in its own file, and a clone keeps folds and forks without it", async (t) => {
  const w = await world(t);
  const checkFiles = () => {
    const { handle } = w.branch().findLast((entry) => entry.customType === "pi-pleat-fork-started").data.pleat;
    assert.match(readFileSync(`${sideFolder(w)}/${handle}.jsonl`, "utf8"), /zebra/);
    assert.doesNotMatch(readFileSync(w.file, "utf8"), /zebra/);
    return say("Done it.");
  };
  await w.prompt("Go.", run("alpha"), fold("t2"), fork(), run("zebra"), checkFiles);
  rmSync(sideFolder(w), { recursive: true });
  await w.restart({ file: w.session.sessionManager.createBranchedSession(w.branch().at(-1).id) });
  assert.match(await w.use("recall", { query: "zebra" }), /fk-.{8} t\d run: zebra/);
  assert.doesNotMatch(w.seen, /alpha/);
});

test("a side request does not take over the parent's provider-side thread", async (t) => {
  const w = await world(t, { model: { compat: { supportsMessageThreads: true } } });
  w.provider.checksRequests = false;
  await w.prompt("Go.", fork(), say("Done it."));
  assert.deepEqual(
    w.provider.requests.map(({ body }) => body.thread?.type),
    ["create", undefined, "continue"],
  );
});
