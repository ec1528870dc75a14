// Scenarios that both hosts run. `$ep` in a response stands for the last such handle in its request.

let calls = 0;
const call = (name, args) => [{ type: "toolCall", id: `call${++calls}`, name, arguments: args }];
const say = (text) => [{ type: "text", text }];
const think = (thinking, rest) => [{ type: "thinking", thinking, thinkingSignature: "signed" }, ...rest];
const run = (name, times = 1) => call("run", { say: `${name} output line\n`, times });
const fold = (since, until) => call("fold", { since, note: "A note.\nOpen: one thing", ...(until && { until }) });

/** A step that makes requests comes with the responses to them. */
function scenario(steps, expectations) {
  const responses = steps.flatMap((step) => (Array.isArray(step) ? step.slice(1) : []));
  return {
    window: 200_000,
    steps: steps.map((step) => (Array.isArray(step) ? step[0] : step)),
    responses,
    ...expectations,
  };
}
const prompt = (text, ...responses) => [{ prompt: text }, ...responses, say("Done.")];
const build = () =>
  prompt(
    "Build.",
    think("first", run("alpha")),
    think("second", [...run("bravo"), ...run("charlie")]),
    think("third", fold("t3")),
  );

export const SCENARIOS = {
  "a fold, a restart, a recall and a turn read back": scenario(
    [build(), "restart", prompt("Find.", call("recall", { query: "bravo" }), call("recall", { turn: "t4" }))],
    {
      shows: /first[^]*one thing[^]*t3 run: bravo output[^]*run result ---\ntext: charlie/,
      hides: /thinking: (second|third)/,
    },
  ),
  "until, a refusal, a cut paste and /fold": scenario(
    [
      prompt(`Paste ${"word ".repeat(1000)}`, run("alpha"), run("bravo"), fold("t1", "t2"), fold("t1"), run("charlie")),
      [{ fold: "t6" }, fold("t6")],
      prompt("Next."),
    ],
    { shows: /characters cut here[^]*bravo[^]*past an earlier note/, hides: /alpha|charlie/ },
  ),
  "a jump into a fold's edits": scenario([build(), { jumpToEdit: 1 }, prompt("On.", run("delta"))], {
    shows: /alpha[^]*delta/,
    hides: /bravo|charlie/,
  }),
  "a discarded batch": scenario(["discardDrafts", build(), prompt("On.", run("delta"))], {
    shows: /alpha[^]*delta/,
    hides: /bravo|charlie/,
  }),
  "an unfold": scenario([build(), "unfoldLatest", prompt("Look."), prompt("On.", run("delta"))], {
    shows: /bravo[^]*charlie/,
    hides: /thinking: second/,
  }),
  "a compaction": scenario(
    [
      prompt("Old.", run("alpha")),
      prompt("New.", think("bound", run("bravo"))),
      { compact: "A summary." },
      prompt("Find.", call("recall", { query: "alpha" })),
    ],
    { shows: /archived as cp-[^]*t2 run: alpha/, hides: /thinking: bound/ },
  ),
  "disk changes and cues": scenario(
    [
      prompt(
        "Write.",
        call("write", { path: "a.txt", content: "A" }),
        call("write", { path: "new.txt", content: "n" }),
        fold("t2"),
      ),
      prompt("Again.", call("write", { path: "a.txt", content: "B" }), call("recall", { query: "written" })),
    ],
    {
      shows: /added new\.txt; changed a\.txt[^]*a\.txt is in ep-[^]*changed since ep-\S+ was archived: a\.txt/,
      hides: /"content":"A"/,
    },
  ),
  "auto-folds": scenario(
    [prompt("Work.", ...Array.from({ length: 50 }, (_, n) => think("hmm", run(`step${n}`, 300))))],
    { shows: /a record.*work in t2-t\d+ archived[^]*step49/, hides: /step3 output line\nstep3/ },
  ),
  "a fork and two questions": scenario(
    [
      build(),
      prompt("Fork.", call("fork", { task: "Dig." }), run("delta"), say("Dug.")),
      prompt(
        "Ask.",
        call("ask", { handle: "$fk", question: "How?" }),
        say("So."),
        call("ask", { handle: "$ep", question: "Why?" }),
        say("Because."),
      ),
    ],
    { shows: /Dug\.[^]*So\.[^]*Because\./, hides: /delta/ },
  ),
  "rollovers, asked for and forced": scenario(
    [
      { rollover: true },
      prompt("Keep this rule.", run("alpha")),
      prompt(
        "Work.",
        [
          ...call("context_management_update_notes", { action: "write", note: "plan", content: "Step two." }),
          ...call("context_management_start_new_context", {}),
          ...run("bravo"),
        ],
        run("charlie"),
      ),
      { compact: "" },
      "restart",
      prompt("Find.", call("recall", { query: "alpha" })),
      { rollover: false },
      prompt("Off."),
    ],
    { shows: /Work\.[^]*Keep this rule\.[^]*Step two\.[^]*cw-\S+ t2 run: alpha[^]*is now off/, hides: /charlie/ },
  ),
};
