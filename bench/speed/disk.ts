// How long the agent waits for snapshots of a 20,000-file repository, over a session's mix of tools.

import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { Json } from "../../tests/rig/blocks.ts";
import { Home } from "../../tests/rig/home.ts";
import { call, Provider, say } from "../../tests/rig/provider.ts";
import { startPi, tool } from "../../tests/rig/session.ts";
import { printTable, times } from "../table.ts";
import { messagesOf, ms, timeHandlers } from "./measure.ts";

const FILES = 20_000;
const CALLS = 120;

const file = (number: number): string => `src/${number % 200}/file-${number}.txt`;

/** The peer's method: `git add -A` and `git write-tree` on a private index at every stamp, with the next tool waiting. */
function addAndWriteTree(home: Home): ExtensionFactory {
  const [index, objects] = [join(home.root, "index"), join(home.root, "objects")];
  mkdirSync(objects, { recursive: true });
  copyFileSync(join(home.cwd, ".git/index"), index);
  const env = {
    ...process.env,
    GIT_INDEX_FILE: index,
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: join(home.cwd, ".git/objects"),
  };
  const git =
    (...args: string[]) =>
    (): Promise<unknown> =>
      promisify(execFile)("git", args, { cwd: home.cwd, env });
  let snapshot: Promise<unknown> = Promise.resolve();
  return (pi) => {
    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant") snapshot = snapshot.then(git("add", "-A")).then(git("write-tree"));
    });
    pi.on("tool_call", async () => void (await snapshot));
    pi.on("session_shutdown", async () => void (await snapshot));
  };
}

export async function benchDisk(paths: string[]): Promise<void> {
  const provider = await new Provider().listen();
  const home = new Home(provider, { settings: { episodes: { autoFold: false } } });
  home.repository(
    Object.fromEntries(Array.from({ length: FILES }, (_, number) => [file(number), `content ${number}\n`])),
  );
  // git rehashes files that are as new as its index.
  await setTimeout(1100);
  home.git("update-index", "--really-refresh", "--force-write-index");

  const calls: Json[] = messagesOf(paths).flatMap((entry: Json) =>
    entry.message.role === "assistant" ? entry.message.content : [],
  );
  const recorded = calls.filter(({ name }) => ["read", "bash", "edit", "write"].includes(name));
  const sample = Array.from({ length: CALLS }, (_, at) => recorded[Math.floor((at * recorded.length) / CALLS)]);
  const moves = sample.map(({ name, arguments: args }, at) =>
    call(name, name === "bash" ? args : { path: file(at % 12), content: `${at}` }),
  );
  // Commands are judged by their text and never run.
  const write = ({ path }: Json): string => home.write(path, `${performance.now()}`);
  const tools = [tool("read", () => "text"), tool("bash", () => "output"), tool("edit", write), tool("write", write)];

  async function waiting(ours: boolean, answerMs: number): Promise<{ all: number; reads: number }> {
    const { session, stop } = await startPi(home, {
      tools,
      without: !ours,
      extensions: ours ? [] : [addAndWriteTree(home)],
    });
    // With a thread in the archive, the touch cue has work to do too.
    provider.script.push(call("read", { path: file(0) }), call("fold", { since: "t2", note: "Read." }), say("Done."));
    await session.prompt("Begin.");
    const waited = { all: 0, reads: 0 };
    timeHandlers(session, ({ toolName }, spent) => {
      waited.all += spent;
      if (toolName === "read") waited.reads = Math.max(waited.reads, spent);
    });
    provider.script.push(...[...moves, say("Done.")].map((move) => () => setTimeout(answerMs, move)));
    await session.prompt("Go.");
    await stop();
    return waited;
  }

  const rows = [];
  for (const answerMs of [0, 50]) {
    const [peer, own] = [await waiting(false, answerMs), await waiting(true, answerMs)];
    rows.push([ms(answerMs), ms(peer.all), ms(own.all), times(peer.all / own.all), ms(peer.reads), ms(own.reads)]);
  }
  printTable(`Waiting for snapshots over ${CALLS} tool calls`, [
    ["Model answers in", "Peer", "In pi", "Gain", "Slowest read, peer", "Slowest read, ours"],
    ...rows,
  ]);
  provider.close();
  home.remove();
}
