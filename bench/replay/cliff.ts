// Runs CliffCompaction, a proxy that shortens requests, in front of the replay's provider.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const COMMAND = "cliff";
const HOST = "127.0.0.1";
const LONGEST_START_MS = 60_000;
const POLL_MS = 50;
const LOG_CHARS_KEPT = 2000;

export interface Proxy {
  url: string;
  stop(): Promise<void>;
}

/** Its name and version. Throws if it is not installed. */
export function findCliff(): string {
  const { stdout, stderr, error } = spawnSync(COMMAND, ["--version"], { encoding: "utf8" });
  if (stdout?.startsWith("cliffcompaction ")) return stdout.trim();
  const cause = error?.message ?? `${COMMAND} --version says "${(stdout + stderr).trim()}"`;
  throw new Error(
    `--cliff needs CliffCompaction's ${COMMAND} command on PATH (${cause}).\n` +
      "Install it with: pipx install cliffcompaction==0.1.0",
  );
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, HOST), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The user's own settings for it would change the figures, and a web proxy would be sent the sessions. */
function environment(home: string): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^CLIFF_|_PROXY$/i.test(name));
  return { ...Object.fromEntries(kept), NO_PROXY: "*", HOME: home, USERPROFILE: home };
}

async function isServing(url: string): Promise<boolean> {
  try {
    return (await fetch(`${url}/__cliff__/status`, { signal: AbortSignal.timeout(LONGEST_START_MS) })).ok;
  } catch {
    // It refuses connections until it is up.
    return false;
  }
}

export async function startCliff(threshold: number, upstream: string): Promise<Proxy> {
  const port = await freePort();
  const url = `http://${HOST}:${port}`;
  const home = mkdtempSync(join(tmpdir(), "pleat-cliff-"));
  // An upstream that is left out defaults to the real API.
  const flags = { host: HOST, port, threshold, "anthropic-upstream": upstream, "openai-upstream": upstream };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(COMMAND, ["serve", ...args], {
    cwd: home,
    env: environment(home),
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.on("data", (text) => (log = (log + text).slice(-LOG_CHARS_KEPT)));
  child.on("error", (error) => (log += error.message));
  const closed = new Promise((resolve) => child.on("close", resolve));
  const kill = (): void => void child.kill();
  process.on("exit", kill);

  async function stop(): Promise<void> {
    process.off("exit", kill);
    kill();
    await closed;
    rmSync(home, { recursive: true, force: true });
  }

  const deadline = Date.now() + LONGEST_START_MS;
  while (!(await isServing(url))) {
    if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`CliffCompaction did not start: ${log.trim()}`);
    }
    await sleep(POLL_MS);
  }
  return { url, stop };
}
