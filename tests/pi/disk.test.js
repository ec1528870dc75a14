import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, call, edit, fold, holdGit, releasingGit, run, textOf, world } from "./kit.js";

const FILES = { "a.txt": "a\n", "b.txt": "b\n", "sub/c.txt": "c\n", ".gitignore": "*.log\n" };
const inRepository = (t, prepare) => world(t, { before: (home) => [home.repository(FILES), prepare?.(home)] });

/** What a fold of these moves says changed. */
async function changesOf(w, ...steps) {
  const since = `t${w.branch().filter(({ message }) => message?.pleat).length + 1}`;
  await w.prompt("Go.", ...steps, fold(since));
  return textOf(w.results("fold").at(-1)).match(/On disk: (.*)\./)?.[1];
}

const listing = (folder) =>
  readdirSync(folder, { recursive: true }).map(
    (name) => `${name} ${statSync(join(folder, name), { bigint: true }).ctimeNs}`,
  );

test("a note lists what the span added, changed and deleted, and no more", async (t) => {
  const w = await inRepository(t, (home) => [
    home.write("dirty.txt", "before"),
    home.write("sub/c.txt", "dirty before"),
  ]);
  await w.prompt("Earlier.", bash("echo x > earlier.txt"));
  w.home.write("users-own.txt", "between prompts");
  const steps = [
    bash("echo n > new.txt; echo l > out.log; rm b.txt; echo t > temp.txt"),
    edit("a.txt", "a", "A"),
    bash("rm temp.txt; touch dirty.txt"),
  ];
  assert.equal(await changesOf(w, ...steps), "added new.txt; changed a.txt; deleted b.txt");
  assert.equal(
    await changesOf(w, edit("a.txt", "A", "B"), edit("a.txt", "B", "A"), bash("echo dirty.txt >> .git/info/exclude")),
    undefined,
  );
});

test("until lists only its own range", async (t) => {
  const w = await inRepository(t);
  await w.prompt(
    "Go.",
    bash("echo 1 > one"),
    call("write", { path: "two", content: "2" }),
    bash("echo 3 > three"),
    fold("t3", "Two.", "t3"),
  );
  assert.match(w.seen, /On disk: added two\./);
});

test("commits, stashes and branch switches count by what is on disk", async (t) => {
  const w = await inRepository(t, (home) => home.write("a.txt", "dirty\n"));
  assert.equal(
    await changesOf(w, bash("git switch -qc side && echo B > b.txt && git commit -qam one")),
    "changed b.txt",
  );
  assert.equal(await changesOf(w, bash("git switch -q main")), "changed a.txt, b.txt");
  assert.equal(await changesOf(w, bash("echo n > n.txt; echo x > a.txt"), bash("git stash -qu")), undefined);
  assert.equal(
    await changesOf(w, bash("git stash pop -q; git rm -q --cached b.txt; git mv sub/c.txt d.txt")),
    "added d.txt, n.txt; changed a.txt; deleted sub/c.txt",
  );
});

test("secrets: nothing under .git is written, no filter runs, and no file is copied", async (t) => {
  const w = await inRepository(t, (home) => {
    home.write(".gitattributes", "*.bin filter=lfs\n*.txt filter=spy\n");
    home.write("big.bin", "one");
    home.git("add", "--all");
    home.git("config", "filter.spy.clean", "tee .git/spied");
    home.git("config", "filter.lfs.clean", "tee .git/lfs-object");
    home.git("config", "filter.lfs.required", "true");
  });
  const before = listing(join(w.home.cwd, ".git"));
  const steps = [bash("printf two > big.bin; echo z > a.txt; touch b.txt; printf 'hunter%s' 2 > .env")];
  assert.equal(await changesOf(w, ...steps), "added .env; changed a.txt, big.bin");
  assert.deepEqual(listing(join(w.home.cwd, ".git")), before);
  assert.equal(execFileSync("grep", ["-rl", "hunter2", w.home.root], { encoding: "utf8" }), `${w.home.cwd}/.env\n`);
});

test("portability: any name works, and thousands of long ones", async (t) => {
  const w = await inRepository(t);
  const odd = String.raw`touch 'with space' "$(printf 'new\nline')" "$(printf 'bad\377')" -- '-dash' '"q' '$(x)'; ln -s nowhere link`;
  assert.equal(
    await changesOf(w, bash(odd)),
    String.raw`added "q, $(x), -dash, bad\xff, link, new\x0aline, with space`,
  );
  assert.equal(await changesOf(w, bash("git add -A; git commit -qm odd")), undefined);
  const many = await changesOf(
    w,
    bash(`mkdir many; for n in $(seq 1000 2499); do : > many/"$n"${"x".repeat(200)}; done`),
  );
  assert.match(many, /^added (many\/\d+x+, ){14}many\/\d+x+ and 1485 more$/);
});

test("a subfolder, a linked worktree and a repository with no commits", async (t) => {
  const sub = await inRepository(t, (home) => (home.cwd = join(home.cwd, "sub")));
  assert.equal(
    await changesOf(sub, edit("c.txt", "c", "C"), bash("echo A > ../a.txt")),
    `changed ${sub.home.root}/project/a.txt, c.txt`,
  );
  const linked = await inRepository(t, (home) => [
    home.git("worktree", "add", "-q", "../linked"),
    (home.cwd = join(home.root, "linked")),
  ]);
  assert.equal(await changesOf(linked, bash("echo A > a.txt")), "changed a.txt");
  const unborn = await world(t, { before: (home) => [home.repository(), home.write("old", "x")] });
  assert.equal(await changesOf(unborn, bash("echo n > new; git add -A; git commit -qm first")), "added new");
});

test("a submodule counts as one file, each time that it changes", async (t) => {
  const w = await inRepository(t, (home) => {
    home.git("clone", "-q", ".", "../library");
    home.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", join(home.root, "library"), "vendor");
    home.git("commit", "-qm", "submodule");
  });
  assert.equal(await changesOf(w, bash("echo 1 > vendor/a.txt")), "changed vendor");
  assert.equal(await changesOf(w, run("nothing")), undefined);
  assert.equal(await changesOf(w, bash("echo 22 > vendor/a.txt")), "changed vendor");
});

test("the record outlives a restart", async (t) => {
  const w = await inRepository(t);
  await w.prompt("Go.", call("read", { path: "b.txt" }), bash("echo n > new.txt"));
  await w.restart();
  await w.prompt("More.", bash("echo A > a.txt"), fold("t2"));
  assert.match(w.seen, /On disk: added new\.txt; changed a\.txt\./);
  await w.restart();
  w.home.write("b.txt", "changed by the user");
  assert.match(await w.use("recall", { query: "new.txt" }), /^\[pleat: changed since ep-.{8} was archived: b\.txt\.\]/);
});

test("outside git, or without it, the file tools' files are followed by content", async (t) => {
  const check = async (w) => {
    const write = (path, content) => call("write", { path, content });
    const steps = [
      call("read", { path: "b.txt" }),
      edit("a.txt", "a", "A"),
      write("n.txt", "n"),
      write("sub/c.txt", "c\n"),
      bash("echo B > b.txt; echo u > unseen"),
    ];
    assert.equal(await changesOf(w, ...steps), "added n.txt; changed a.txt, b.txt");
    await w.restart();
    w.home.write("a.txt", "later");
    assert.match(await w.use("recall", { turn: "t3" }), /was archived: a\.txt\./);
    assert.deepEqual(w.warnings(), []);
  };
  await check(
    await world(t, { before: (home) => Object.entries(FILES).forEach(([path, text]) => home.write(path, text)) }),
  );
  const path = process.env.PATH;
  t.after(() => (process.env.PATH = path));
  await check(
    await inRepository(t, (home) => {
      mkdirSync((process.env.PATH = join(home.root, "bin")));
      symlinkSync("/bin/bash", join(home.root, "bin/bash"));
    }),
  );
});

test("snapshots: a huge tree hits the cap, falls back, and says so once", async (t) => {
  const w = await inRepository(t, (home) => Array.from({ length: 5001 }, (_, n) => home.write(`home/${n}`, "")));
  assert.equal(await changesOf(w, edit("a.txt", "a", "A")), "changed a.txt");
  assert.equal(await changesOf(w, bash("echo x > a.txt")), "changed a.txt");
  assert.equal(w.warnings().length, 1);
  assert.match(w.warnings()[0], /stopped scanning with git \(it is too large\)/);
});

test("a read-only tool never waits for a scan, and a writing one does", async (t) => {
  const w = await inRepository(t, (home) => holdGit(t, home));
  const release = releasingGit(w, bash("test -e ../go && echo waited > proof"));
  assert.equal(
    await changesOf(w, call("read", { path: "a.txt" }), bash("grep -r a . | head -1"), release),
    "added proof",
  );
  assert.deepEqual(w.warnings(), []);
});
