// The package as users get it: through `pi install`, outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { install } from "../../scripts/commands.js";
import { bash, call, fold, place, say, think } from "../pi/kit.js";
import { runPi } from "../rig/cli.ts";
import { PACKAGE, PI_CLI } from "../rig/home.ts";

const scratch = mkdtempSync(join(tmpdir(), "pleat-package-"));
const runtimes = join(import.meta.dirname, "runtimes");
const installed = (path) => join(runtimes, "node_modules", path);
const cliOf = (name) =>
  installed(join(name, JSON.parse(readFileSync(installed(`${name}/package.json`), "utf8")).bin.pi));
const sh = (program, args, cwd = PACKAGE) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
let tarball;

before(() => {
  install(runtimes, []);
  sh("npm", ["pack", "--pack-destination", scratch]);
  tarball = join(scratch, `pi-pleat-${JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8")).version}.tgz`);
});
after(() => rmSync(scratch, { recursive: true, force: true }));

/** Installs with no Rust on the path. */
async function installWithoutRust(home, source, program) {
  const path = process.env.PATH;
  process.env.PATH = path
    .split(delimiter)
    .filter((folder) => !existsSync(join(folder, "cargo")))
    .join(delimiter);
  const running = runPi(home, ["install", source], program);
  process.env.PATH = path;
  return running;
}

async function checkItWorks({ home, provider }, program) {
  home.repository({ "a.txt": "a" });
  const rollover = call("context_management_start_new_context", {});
  provider.script.push(
    think("one", bash("echo zeb''ra > b.txt; cat b.txt")),
    think("two", fold("t2")),
    call("fork", { task: "Look." }),
    bash("echo forked"),
    say("Looked."),
  );
  provider.script.push(rollover, call("recall", { query: "zebra" }), say("Found."));
  const { status, stdout, stderr } = await runPi(home, ["-p", "Go."], program);
  assert.deepEqual([status, stdout], [0, "Found.\n"], stderr);
  assert.doesNotMatch(stderr, /fault|error/i);
  assert.doesNotMatch(provider.requests[2].text, /zebra/);
  assert.match(provider.requests[5].text, /On disk: added b\.txt[^]*Looked\./);
  assert.match(provider.last.text, /This is window[^]*ep-.{8} t2 bash: zebra/);
}

/** `command` is the program and its first arguments. */
function checkTheCommand([program, ...first]) {
  const session = join(PACKAGE, "tests/fixtures/format-2/session.jsonl");
  const pleat = (...args) => sh(program, [...first, ...args], scratch);
  assert.match(pleat("--version"), /^\d+\.\d+\.\d+\n$/);
  assert.match(pleat("search", "folded-zebra", session), /:t\d+:1: run: folded-zebra/);
  assert.match(pleat("show", session, "t1"), /Start\./);
  assert.equal(JSON.parse(pleat("savings", "--json", session)).sessions.length, 1);
}

test("the tarball's command runs with neither pi nor Rust", () => {
  const prefix = join(scratch, "global");
  sh("npm", ["install", "--global", "--prefix", prefix, tarball], scratch);
  checkTheCommand([join(prefix, "bin/pi-pleat")]);
  checkTheCommand([installed("node/bin/node"), join(prefix, "bin/pi-pleat")]);
});

test("the tarball has the component and its WIT, and no Rust", () => {
  const files = sh("tar", ["-tzf", tarball]);
  for (const file of ["dist/pleat.wasm", "wit/worlds.wit", "LICENSE", "CHANGELOG.md"])
    assert.ok(files.includes(`package/${file}\n`), file);
  assert.doesNotMatch(files, /\.rs$|Cargo|node_modules/m);
});

for (const [name, program] of Object.entries({
  "Node 24": () => [process.execPath, PI_CLI],
  "Node 22.19": () => [installed("node/bin/node"), PI_CLI],
  Bun: () => [installed(".bin/bun"), PI_CLI],
  "the oldest pi": () => [process.execPath, cliOf("oldest-pi")],
})) {
  test(`the tarball works on ${name}`, async (t) => {
    const world = await place(t, { rollover: true });
    const { status, stderr } = await installWithoutRust(world.home, `npm:pi-pleat@file:${tarball}`);
    assert.equal(status, 0, stderr);
    await checkItWorks(world, program());
  });
}

test("too old a pi gets one clear message, and works on", async (t) => {
  const { home, provider } = await place(t);
  provider.script.push(say("Hello."));
  const { stdout, stderr } = await runPi(home, ["-e", PACKAGE, "-p", "Hi."], [process.execPath, cliOf("too-old-pi")]);
  assert.deepEqual(
    [stdout, stderr],
    ["Hello.\n", "pi-pleat is off: it needs pi 1.5.2 or later, and this is 1.3.0. Run `pi update`.\n"],
  );
});

test("exit: nothing keeps pi alive", async (t) => {
  const { home } = await place(t);
  await runPi(home, ["install", PACKAGE]);
  const { status, stdout } = await runPi(home, ["list"]);
  assert.deepEqual([status, stdout.includes(PACKAGE.replace(/\/$/, ""))], [0, true]);
});

test("a git URL builds, or says that Rust is missing", async (t) => {
  const source = join(scratch, "source");
  const bare = join(scratch, "served/owner/pi-pleat.git");
  mkdirSync(source);
  const files = sh("git", ["ls-files", "--cached", "--others", "--exclude-standard"]).trimEnd().split("\n");
  sh("cp", ["--parents", ...files.filter((file) => existsSync(join(PACKAGE, file))), source]);
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  for (const args of [
    ["init"],
    ["add", "--all"],
    [...author, "commit", "-m", "copy"],
    ["clone", "--bare", ".", bare],
    ["-C", bare, "update-server-info"],
  ])
    sh("git", args, source);
  const server = createServer(({ url }, response) => {
    createReadStream(join(scratch, "served", new URL(url, "http://host").pathname))
      .on("error", () => response.writeHead(404).end())
      .pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const url = `git:http://127.0.0.1:${server.address().port}/owner/pi-pleat.git`;

  const refused = await installWithoutRust((await place(t)).home, url);
  assert.notEqual(refused.status, 0);
  assert.match(refused.stderr, /needs Rust, and `cargo` was not found/);

  const world = await place(t, { rollover: true });
  const { status, stderr } = await runPi(world.home, ["install", url]);
  assert.equal(status, 0, stderr);
  await checkItWorks(world);
  checkTheCommand([process.execPath, globSync(join(world.home.agent, "git/**/pi-pleat/cli/main.js"))[0]]);
});
