import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { bash, call, edit, fold, holdGit, read, releasingGit, run, textOf, world } from "./kit.js";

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

/** Adds a submodule that is a clone of the project. */
function addSubmodule(home, path, parent = ".") {
  if (!existsSync(join(home.root, "library"))) home.git("clone", "-q", ".", "../library");
  const git = (...args) => home.git("-C", parent, "-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args);
  git("-c", "protocol.file.allow=always", "submodule", "add", "-q", join(home.root, "library"), path);
  git("commit", "-qm", "submodule");
}

const waitForScan = call("recall", { query: "anything" });
const link = (home, target, path) => symlinkSync(target, join(home.cwd, path));

for (const [where, path, prepare] of [
  ["git-ignored", "out.log", (home) => home.repository(FILES)],
  ["in a nested repository", "inner/x.txt", (home) => [home.repository(FILES), home.git("init", "-q", "inner")]],
  ["in a submodule", "vendor/a.txt", (home) => [home.repository(FILES), addSubmodule(home, "vendor")]],
  ["behind a link in git", "link", (home) => [link(home, "a.txt", "link"), home.repository(FILES)]],
  ["in a linked folder", "alias/c.txt", (home) => [link(home, "sub", "alias"), home.repository(FILES)]],
  ["behind two links outside git", "link", (home) => [link(home, "../far", "near"), link(home, "near", "link")]],
  [
    "under a home that ignores all",
    "x.txt",
    (home) => [home.git("init", "-q", ".."), home.write("../.gitignore", "*")],
  ],
  [
    "that git assumes unchanged",
    "a.txt",
    (home) => [home.repository(FILES), home.git("update-index", "--assume-unchanged", "a.txt")],
  ],
]) {
  test(`a used file is followed: ${where}`, async (t) => {
    const w = await world(t, { before: (home) => [prepare(home), home.write(path, "one\n")] });
    const named = new RegExp(`^changed (.*, )?${path}(,|$)`);
    assert.match(await changesOf(w, read(path), bash(`echo two > ${path}`)), named);
    assert.match(await changesOf(w, edit(path, "two", "three")), named);
    assert.doesNotMatch((await changesOf(w, edit(path, "three", "3"), edit(path, "3", "three"))) ?? "", named);
    await w.restart();
    w.home.write(path, "the user's\n");
    assert.match(await w.use("recall", { turn: "t2" }), new RegExp(`was archived: .*${path}`));
    assert.deepEqual(w.warnings(), []);
  });
}

test("an edit through a link names the target in the same span", async (t) => {
  const w = await inRepository(t, (home) => link(home, "a.txt", "link"));
  assert.equal(await changesOf(w, edit("link", "a", "A")), "changed a.txt, link");
});

test("a file outside the repository is followed when a URL names it", async (t) => {
  const w = await inRepository(t);
  const path = w.home.write("../far é.txt", "one");
  assert.equal(await changesOf(w, read(pathToFileURL(path).href), bash(`rm '${path}'`)), `deleted ${path}`);
});

test("a scan runs no program of any repository, however deep or late it is set", async (t) => {
  const w = await inRepository(t, (home) => {
    addSubmodule(home, "vendor");
    addSubmodule(home, "deep", "vendor");
    home.git("commit", "-qam", "deeper");
    home.git("clone", "-q", "../library", "inner");
  });
  await w.prompt("Before any is set.", bash("touch a.txt"), waitForScan);
  const spy = w.home.write("../hooks/post-index-change", `#!/bin/sh\npwd >> ${w.home.root}/ran\n`);
  chmodSync(spy, 0o755);
  const folders = [".", "inner", "vendor", "vendor/deep"];
  for (const [n, folder] of folders.entries()) {
    const git = (...args) => w.home.git("-C", folder, ...args).trim();
    const attributes = `a.txt filter=clean${n} diff=spy\nb.txt filter=odd=${n}\nc.txt filter=process${n}\n`;
    writeFileSync(join(git("rev-parse", "--absolute-git-dir"), "info/attributes"), attributes);
    const filters = [`filter.clean${n}.clean`, `filter.odd=${n}.clean`, `filter.process${n}.process`];
    for (const key of [...filters, "diff.spy.textconv", "core.fsmonitor"]) git("config", key, spy);
    git("config", "core.hooksPath", join(w.home.root, "hooks"));
  }
  const rewrite = (folder) => bash(`cd ${folder}; echo 1 > a.txt; echo 2 > b.txt; echo 3 > sub/c.txt`);
  const deepest = await changesOf(w, rewrite("vendor/deep"));
  const all = await changesOf(w, ...folders.map(rewrite));
  assert.ok(!existsSync(join(w.home.root, "ran")));
  assert.deepEqual([deepest, all], ["changed vendor", "changed a.txt, b.txt, inner, sub/c.txt, vendor"]);
  assert.deepEqual(w.warnings(), []);
});

for (const [layout, file] of [
  ["in one folder", "build/$n.js"],
  ["beside the sources", "$n.js"],
  ["in many folders", "out-$((n % 100))/$n.js"],
]) {
  test(`ten builds of 3,000 files ${layout} leave small records that name what matters`, async (t) => {
    const w = await inRepository(t);
    const build = (round) => `for n in {1000..3999}; do echo ${round} >> ${file}; done`;
    const used = file.replace("$((n % 100))", "99").replace("$n", "3999");
    await w.prompt("Build.", bash(`mkdir build out-{0..99}; ${build(0)}`), read(used));
    await w.prompt("Again.", ...[1, 2, 3, 4, 5, 6, 7, 8].map((round) => bash(build(round))));
    await w.restart();
    const changes = await changesOf(w, bash(`${build(9)}; echo n > sub/new.txt; rm b.txt`));
    assert.match(changes, /^added sub\/new\.txt; changed .* and 2985 more; deleted b\.txt$/);
    const records = w.branch().filter((entry) => entry.data?.pleat?.kind === "disk");
    assert.ok(used in records.at(-1).data.pleat.changes);
    const bytes = JSON.stringify(records).length;
    t.diagnostic(`${bytes} bytes of disk records`);
    assert.ok(bytes < 40_000);
  });
}

test("a change in a crowd that a restart hides is owned up to, and the sources are still named", async (t) => {
  const w = await inRepository(t);
  await w.prompt("Build.", bash("mkdir build; touch build/{100..399}"), run("built"));
  await w.restart();
  w.home.write("build/399", "by the user");
  w.home.write("a.txt", "by the user");
  await w.prompt("Fold.", fold("t3"));
  assert.match(w.seen, /On disk: changed a\.txt; other changes may be missing/);
});

/** Puts a git on the path that, once for each `../trip` that appears, does `fault` in place of `verb`. */
function trippingGit(t, home, verb, fault) {
  const [path, real] = [process.env.PATH, execFileSync("which", ["git"], { encoding: "utf8" }).trim()];
  const trip = `case " $* " in *" ${verb} "*) rm ${home.root}/trip 2>/dev/null && ${fault};; esac`;
  chmodSync(home.write("../bin/git", `#!/bin/sh\n${trip}\nexec ${real} "$@"\n`), 0o755);
  process.env.PATH = `${home.root}/bin:${path}`;
  t.after(() => (process.env.PATH = path));
}

for (const [verb, fault] of [
  ["status", "exec sleep 60"],
  ["status", "exit 1"],
  ["diff-tree", "exit 1"],
]) {
  test(`after git ${verb} does "${fault}", the next scan has the changes`, async (t) => {
    const w = await inRepository(t, (home) => trippingGit(t, home, verb, fault));
    const change = bash("echo A > a.txt; git commit -qam one; echo n > new.txt; touch ../trip");
    assert.equal(await changesOf(w, change, waitForScan), "added new.txt; changed a.txt");
    assert.ok(!existsSync(join(w.home.root, "trip")));
    assert.deepEqual(w.warnings(), []);
  });
}

test("while git keeps failing, a fold says that its list may be short, and then the user is told", async (t) => {
  const w = await inRepository(t, (home) => trippingGit(t, home, "status", `touch ${home.root}/trip && exit 1`));
  assert.match(await changesOf(w, bash("echo n > new.txt; touch ../trip")), /^other changes may be missing/);
  await w.prompt("Again.", waitForScan, waitForScan);
  assert.match(w.warnings().join("\n"), /^pi-pleat stopped scanning with git \(git status failed\).*$/);
});
