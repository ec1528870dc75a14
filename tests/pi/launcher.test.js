// Programs started from the open shell behave as those started directly.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { runDirectly } from "../../host-js/ports/git.ts";
import { Launcher } from "../../host-js/ports/launcher.ts";

const program = (name, args, more) => ({
  name,
  args,
  env: [],
  stdin: new Uint8Array(),
  cwd: tmpdir(),
  timeoutMs: 60_000,
  maxOutput: 1 << 20,
  signal: new AbortController().signal,
  ...more,
});
const script = (text, more) => program("sh", ["-c", text], more);
const printed = (text) => ({ succeeded: true, stdout: Buffer.from(text) });
const options = { skip: !Launcher.canRun(program("git", [])) };

function setUp(t) {
  const launcher = new Launcher();
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pleat it's-")));
  t.after(async () => {
    await launcher.close();
    rmSync(folder, { recursive: true });
  });
  return { launcher, folder };
}

/** A process that nobody has reaped yet is a zombie, with Z after its name. */
async function gone(pid) {
  const status = join("/proc", String(pid), "stat");
  const isRunning = () => {
    try {
      return !readFileSync(status, "utf8").includes(") Z");
    } catch (error) {
      if (existsSync(status)) throw error;
      return false;
    }
  };
  while (isRunning()) await setTimeout(5);
}

test("arguments, input, output and failures are those of a direct start", options, async (t) => {
  const { launcher, folder } = setUp(t);
  const words = ["", "it's", "a\nb", "$HOME", "`pwd`", "*", "\\", "; echo no", "é字", '"'];
  const bytes = Uint8Array.from({ length: 512 }, (_, at) => at);
  const cases = [
    [program("printf", ["%s|", ...words]), printed(`${words.join("|")}|`)],
    [program("cat", [], { stdin: bytes }), printed(bytes)],
    [program("cat", []), printed("")],
    [program("pwd", [], { cwd: folder }), printed(`${folder}\n`)],
    [script('printf %s "$PLEAT_WORD"', { env: [["PLEAT_WORD", "it's"]] }), printed("it's")],
    [script('printf %s "$PLEAT_WORD"'), printed("")],
    [script("printf half; exit 3"), { succeeded: false, stdout: Buffer.from("half") }],
    [script("head -c 300000 /dev/zero", { maxOutput: 300_000 }), printed(Buffer.alloc(300_000))],
    [script("head -c 300001 /dev/zero", { maxOutput: 300_000 }), "too-large"],
    [program("sleep", ["600"], { timeoutMs: 20 }), "timed-out"],
    [program("pleat-no-such-program", []), "unavailable"],
    [program("pwd", [], { cwd: join(folder, "missing") }), "unavailable"],
  ];
  for (const [one, expected] of cases) {
    assert.deepEqual(await launcher.run(one), expected, one.args.join(" "));
    assert.deepEqual(await runDirectly(one), expected, one.args.join(" "));
  }
});

test("one shell serves until it ends or the environment changes", options, async (t) => {
  const { launcher } = setUp(t);
  const parent = async () => Number((await launcher.run(script("echo $PPID"))).stdout);
  const first = await parent();
  assert.notEqual(first, process.pid);
  assert.equal(await parent(), first);

  process.env.PLEAT_LATE = "late";
  t.after(() => delete process.env.PLEAT_LATE);
  assert.deepEqual(await launcher.run(script("printf $PLEAT_LATE")), printed("late"));
  await gone(first);

  await assert.rejects(launcher.run(script("kill $PPID")), /has ended/);
  const last = await parent();
  await launcher.close();
  assert.equal(existsSync(`/proc/${last}`), false);
});

test("programs that overlap keep their own output, and an abandoned one is ended", options, async (t) => {
  const { launcher, folder } = setUp(t);
  const controller = new AbortController();
  const slow = launcher.run(
    script("echo $$ >draft; mv draft pid; exec sleep 600", { cwd: folder, signal: controller.signal }),
  );
  assert.deepEqual(await launcher.run(script("printf quick")), printed("quick"));
  while (!existsSync(join(folder, "pid"))) await setTimeout(5);
  controller.abort();
  await assert.rejects(slow, { name: "AbortError" });
  await gone(Number(readFileSync(join(folder, "pid"), "utf8")));
});

test("an open shell neither keeps its owner alive nor outlives it", options, async () => {
  const source = `import { Launcher } from "${import.meta.resolve("../../host-js/ports/launcher.ts")}";
    const program = { ...${JSON.stringify(script("echo $PPID"))}, stdin: [], signal: new AbortController().signal };
    process.stdout.write((await new Launcher().run(program)).stdout);`;
  const shell = Number(execFileSync(process.execPath, ["--input-type=module", "--eval", source]));
  assert.ok(shell > 0);
  await gone(shell);
});
