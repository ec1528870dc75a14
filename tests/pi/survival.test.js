// What the real pi has to live through with nothing lost.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runPi } from "../rig/cli.ts";
import { PACKAGE } from "../rig/home.ts";
import { bash, call, fold, handleIn, log, place, run, say, sideFolder, think, world } from "./kit.js";

const fork = call("fork", { task: "Do it." });

/** Kills pi in the middle of writing a fold's edits. */
const KILLER = `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
const append = fs.appendFileSync; let edits = 0;
fs.appendFileSync = (file, text, ...rest) => {
  if (!String(text).includes('"context_edit"') || ++edits < 3) return append(file, text, ...rest);
  append(file, text.slice(0, 40));
  process.kill(process.pid, "SIGKILL");
};
syncBuiltinESMExports();`;

test("kill -9 during a fold, which also tears the last line", async (t) => {
  const { home, provider } = await place(t);
  const args = ["-e", PACKAGE, "--session-dir", join(home.root, "sessions"), "--continue", "-p"];
  provider.script.push(think("one", bash("echo alpha")), think("two", bash("echo bravo")), think("three", fold("t2")));
  process.env.NODE_OPTIONS = `--import=${home.write("../killer.mjs", KILLER)}`;
  const killed = runPi(home, [...args, "Go."]);
  delete process.env.NODE_OPTIONS;
  await killed;
  assert.equal(killed.child.signalCode, "SIGKILL");

  provider.script.push(call("recall", { query: "alpha" }), say("Found."));
  assert.equal((await runPi(home, [...args, "Find it."])).stdout, "Found.\n");
  assert.doesNotMatch(provider.requests.at(-2).text, /alpha|bravo/);
  assert.match(provider.last.text, /ep-.{8} t2 bash: alpha/);
});

test("kill -9 during a fork, which is then found, in a copy of the session too", async (t) => {
  const { home, provider } = await place(t);
  const sessions = join(home.root, "sessions");
  const args = ["-e", PACKAGE, "--session-dir", sessions];
  const running = runPi(home, [...args, "-p", "Go."]);
  provider.script.push(fork, bash("echo zeb''ra"), () => say(`${running.child.kill("SIGKILL")}`));
  await running;
  const file = join(
    sessions,
    readdirSync(sessions).find((name) => name.endsWith(".jsonl")),
  );
  for (const how of ["--fork", "--session"]) {
    provider.script.push(call("recall", { query: "zebra" }), say("Found."));
    const { stdout } = await runPi(home, [...args, how, file, "-p", "Find it.", "/forks"]);
    assert.match(provider.last.text, /fk-.{8} t3 bash: zebra/);
    assert.match(stdout, /fk-.{8} cut off before it ended/);
  }
});

test("two pi processes in one repository, one with --no-session", async (t) => {
  const [one, two] = [await place(t), await place(t)];
  one.home.repository({ "a.txt": "a" });
  two.home.cwd = one.home.cwd;
  const runs = [one, two].map(({ home, provider }, n) => {
    provider.script.push(
      bash(`echo ${n} > ${n}.txt`),
      fork,
      bash("echo zeb''ra"),
      say("Did it."),
      fold("t2"),
      call("recall", { query: "zebra" }),
      say("Done."),
    );
    return runPi(home, ["-e", PACKAGE, ...(n ? ["--no-session"] : []), "-p", "Go."]);
  });
  for (const [n, { status, stderr }] of (await Promise.all(runs)).entries()) {
    assert.equal(status, 0, stderr);
    assert.match([one, two][n].provider.last.text, new RegExp(`On disk: added .*${n}\\.txt[^]*bash: zebra`));
  }
  assert.ok(!readdirSync(two.home.agent, { recursive: true }).some((name) => name.includes(".episodes")));
});

const BROKEN_FOLDERS = {
  // Permissions mean nothing to root, so a file stands in the folder's way.
  unwritable: (folder) => writeFileSync(folder, ""),
  full(folder, handle) {
    mkdirSync(folder);
    for (const ending of ["", `.${process.pid}.tmp`])
      symlinkSync("/dev/full", join(folder, `${handle}.jsonl${ending}`));
  },
  deleted() {},
};

for (const [how, breakFolder] of Object.entries(BROKEN_FOLDERS)) {
  test(`a side folder that is ${how} costs at most one warning`, async (t) => {
    const w = await world(t);
    const sabotage = () => {
      const [name] = readdirSync(sideFolder(w));
      rmSync(sideFolder(w), { recursive: true });
      breakFolder(sideFolder(w), name.replace(".jsonl", ""));
      return run("yak\n".repeat(40));
    };
    await w.prompt("Go.", fork, run("zebra"), sabotage, say("Did it."));
    assert.equal(w.warnings().length, how === "deleted" ? 0 : 1);
    if (how === "deleted")
      assert.match(readFileSync(join(sideFolder(w), readdirSync(sideFolder(w))[0]), "utf8"), /zebra/);
    await w.restart();
    assert.match(await w.use("recall", { query: "zebra" }), /run: zebra/);
    assert.match(
      await w.use("recall", { query: '"yak"' }),
      how === "unwritable" ? /10 more matches could not be written/ : /10 more matches are in/,
    );
  });
}

test("/reload", async (t) => {
  const w = await world(t, { rollover: true });
  await w.prompt("Go.", think("bound", run("alpha")), fold("t2"), think("bound", run("bravo")));
  const { tools } = w.provider.last.body;
  await w.session.reload();
  assert.match(await w.use("recall", { query: "alpha" }), /t2 run: alpha/);
  assert.deepEqual(w.provider.last.body.tools, tools);
  assert.equal(w.seen.match(/contract v1/g).length, 1);
});

test("lone surrogates, in every place that text comes from", async (t) => {
  const w = await world(t);
  const torn = "torn \ud83d here 😀";
  await w.prompt(torn, run(`${torn} zebra`), think("bound", fork), run(torn), say(torn), fold("t2", `Note ${torn}`));
  await w.restart();
  assert.match(await w.use("recall", { query: "zebra \udc00" }), /t2 run: torn {2}here 😀 zebra/);
  await w.prompt("Ask.", call("ask", { handle: handleIn(w.seen), question: "What?" }), say("That."));
  assert.deepEqual(w.warnings(), []);
});

test("a 50 MB tool result", async (t) => {
  const w = await world(t, { model: { contextWindow: 100_000_000 } });
  w.provider.keepsRequests = false;
  await w.prompt("Go.", run(`${log("huge", 16_500_000)}the needle`), fold("t2"));
  assert.match(await w.use("recall", { query: "needle" }), /t2 run: the needle/);
  assert.match(await w.use("recall", { turn: "t2", cursor: "40000000" }), /goes on/);
  assert.deepEqual(w.warnings(), []);
});

test("a trap costs one warning, and the state comes back from the session", async (t) => {
  const w = await world(t, { rollover: true, expectsErrors: true });
  await w.prompt("Go.", think("bound", run("alpha")), fold("t2"));
  const before = w.warnings().length;
  // An import that throws poisons the instance, as a panic does.
  const manager = w.session.sessionManager;
  const trap = () => {
    const mocked = t.mock.method(manager, "getLeafId", () => {
      if (!new Error().stack.includes("rows.ts")) return manager.leafId;
      mocked.mock.restore();
      throw new Error("broken on purpose");
    });
    return call("recall", { query: "alpha" });
  };
  await w.prompt("Find it.", trap);
  assert.match(w.seen, /t2 run: alpha[^]*\[t5\]$/);
  assert.deepEqual(w.warnings().slice(before), [
    "pi-pleat hit an internal fault and restarted from the session log: Error: broken on purpose",
  ]);
});

test("a fault that keeps coming back never stops the agent", async (t) => {
  const w = await world(t, { expectsErrors: true });
  await w.prompt("Go.", run("alpha"), fold("t2"));
  const manager = w.session.sessionManager;
  t.mock.method(manager, "getLeafId", () => {
    if (new Error().stack.includes("rows.ts")) throw new Error("broken on purpose");
    return manager.leafId;
  });
  await w.prompt("More.", run("bravo"), run("charlie"), run("delta"), call("recall", { query: "alpha" }));
  assert.match(w.seen, /delta[^]*internal fault/);
  assert.equal(w.warnings().length, 2);
});
