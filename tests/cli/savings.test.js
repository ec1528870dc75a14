import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const home = realpathSync(mkdtempSync(join(tmpdir(), "pleat-savings-")));
after(() => rmSync(home, { recursive: true }));

// A copy, so that no pi is installed beside it.
for (const part of ["cli", "host-js", "dist", "package.json"]) {
  cpSync(join(root, part), join(home, "package", part), { recursive: true });
}

function savings(args, env = {}) {
  return spawnSync(process.execPath, [join(home, "package/cli/main.js"), "savings", ...args], {
    cwd: home,
    env: { PATH: "", HOME: home, PI_CODING_AGENT_DIR: join(home, "agent"), ...env },
    encoding: "utf8",
  });
}

const report = (args, env) => JSON.parse(savings([...args, "--json"], env).stdout);

function write(name, text) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), text);
  return name;
}

/** Prompts that each run one command with a long output, billed at $2, $0.20 and $2.50 times `price`. */
function session({ prompts = 1, cwd = home, provider = "acme", model = "one", price = 1 } = {}) {
  const cost = { input: 0.002 * price, cacheRead: 0.0002 * price, cacheWrite: 0.0025 * price };
  const usage = { input: 1000, cacheRead: 1000, cacheWrite: 1000, cost };
  const response = (block) => ({ role: "assistant", provider, model, usage, content: [block] });
  const messages = Array.from({ length: prompts }, (_, n) => [
    { role: "user", content: `Check part ${n}.` },
    response({ type: "toolCall", id: `c${n}`, name: "bash", arguments: { command: `check ${n}` } }),
    { role: "toolResult", toolCallId: `c${n}`, content: `part ${n} is as it should be\n`.repeat(500) },
    response({ type: "text", text: `There is nothing wrong with part ${n}.` }),
  ]).flat();
  const entry = (message, n) => ({ type: "message", id: `e${n}`, parentId: n ? `e${n - 1}` : null, message });
  const entries = [{ type: "session", version: 3, cwd }, ...messages.map(entry)];
  return entries.map((line) => `${JSON.stringify(line)}\n`).join("");
}

const short = write("short.jsonl", session());

test("a long session saves at its recorded prices, and the total adds up", () => {
  const long = write("long.jsonl", session({ prompts: 40 }));
  const dear = write("dear.jsonl", session({ prompts: 40, price: 3 }));
  const { sessions, total } = report([long, dear]);
  const [first, second] = [long, dear].map((name) => sessions.find(({ file }) => file === name));
  assert.equal(first.basis, "replay");
  assert.deepEqual(first.model.prices, { input: 2, cacheRead: 0.2, cacheWrite: 2.5 });
  assert.ok(first.saved.tokens > first.plain.tokens / 4 && first.saved.dollars > 0);
  assert.ok(Math.abs(second.plain.dollars / first.plain.dollars - 3) < 1e-6);
  assert.equal(total.saved.tokens, first.saved.tokens + second.saved.tokens);
  assert.ok(first.pleat.losses.answers.of > 0);
  assert.equal(total.pleat.losses.answers.of, 2 * first.pleat.losses.answers.of);
});

test("the text states what was assumed and that it is an estimate, and a pipe gets no progress bar", () => {
  const { stdout, stderr, status } = savings([short]);
  assert.match(stdout, /Assumed: a window of 200k/);
  assert.match(stdout, /In all, 1 session\n {2}Would save .* input tokens .*\$.*\n.*answers .*details .*re-reads/);
  assert.match(stdout, /estimate from replay/);
  assert.deepEqual({ stderr, status }, { stderr: "", status: 0 });
});

test("a pi on PATH gives the window and prices", async () => {
  const { getBuiltinModels } = await import("@earendil-works/pi-ai/providers/all");
  const listed = getBuiltinModels("anthropic").find((model) => model.contextWindow !== 200_000);
  const file = write("listed.jsonl", session({ provider: "anthropic", model: listed.id, price: 0 }));
  const [{ model }] = report([file], { PATH: join(root, "node_modules/.bin") }).sessions;
  assert.deepEqual([model.window, model.prices.input, model.assumed], [listed.contextWindow, listed.cost.input, []]);
  assert.equal(report([file]).total.saved.dollars, null);
});

test("the replay runs in the window that models.json gives", () => {
  write("own/models.json", `// Mine\n{"providers":{"acme":{"models":[{"id":"one","contextWindow":50000},]}}}`);
  const file = write("medium.jsonl", session({ prompts: 20 }));
  const [small] = report([file], { PI_CODING_AGENT_DIR: join(home, "own") }).sessions;
  assert.equal(small.model.window, 50_000);
  assert.ok(small.plain.tokens < report([file]).total.plain.tokens);
});

test("a session that ran with the package reports its recorded usage", () => {
  const file = join(root, "tests/fixtures/format-2/session.jsonl");
  const [{ basis, pleat, saved }] = report([file]).sessions;
  assert.equal(basis, "recorded");
  assert.ok(pleat.tokens > 0 && saved.tokens !== 0);
  assert.match(savings([file]).stdout, /Ran with pi-pleat, and saved/);
});

test("bad files are named with the cause while the rest go on, and a mark or CRLF changes nothing", () => {
  write("mixed/empty.jsonl", "");
  write("mixed/other.jsonl", '{"a":1}\n');
  write("mixed/torn.jsonl", `${session()}{"type":"mess`);
  write("mixed/windows.jsonl", `\ufeff${session().replaceAll("\n", "\r\n")}`);
  const { stdout, stderr, status } = savings(["mixed", "--json"]);
  assert.match(stderr, /empty.jsonl: it is empty/);
  assert.match(stderr, /other.jsonl: it is not a pi session/);
  assert.match(stderr, /torn.jsonl: skipped as no complete JSON object: line 6\./);
  assert.equal(status, 2);
  const { sessions, failed } = JSON.parse(stdout);
  const { saved } = report([short]).total;
  assert.deepEqual([sessions[0].saved, sessions[1].saved, failed.length], [saved, saved, 2]);
});

test("by default another project's sessions are passed over", () => {
  const ours = write("shared/ours.jsonl", session());
  write("shared/theirs.jsonl", session({ cwd: "/elsewhere" }));
  const { sessions } = report([], { PI_CODING_AGENT_SESSION_DIR: join(home, "shared") });
  const files = sessions.map(({ file }) => file);
  assert.deepEqual(files, [join(home, ours)]);
});

test("the chart is drawn, but never over a session", () => {
  assert.equal(savings([write("a&b.jsonl", session()), "--chart", "chart.svg"]).status, 0);
  assert.match(readFileSync(join(home, "chart.svg"), "utf8"), /^<svg.*a&#38;b\.jsonl.*estimate from replay/s);
  symlinkSync(short, join(home, "link.svg"));
  assert.match(savings([short, "--chart", "link.svg"]).stderr, /link.svg is an input/);
  assert.match(savings(["--chart", short, "a&b.jsonl"]).stderr, /must end in .svg/);
  assert.equal(readFileSync(join(home, short), "utf8"), session());
});
