// How long a key press waits in `/episodes` and the pickers, on a session of 10,000 entries.

import { setImmediate } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import type { Json } from "../../tests/rig/blocks.ts";
import { Home } from "../../tests/rig/home.ts";
import { Provider, say } from "../../tests/rig/provider.ts";
import { startPi } from "../../tests/rig/session.ts";
import { printTable } from "../table.ts";
import { archived, inMemory, median, messagesOf, ms, repeat, textOf, timed } from "./measure.ts";
import { link } from "../generate.ts";

const ENTRIES = 10_000;
const WINDOW_ENTRIES = 500;
const [COLUMNS, ROWS] = [160, 50];
const KEY = {
  down: "\x1b[B",
  pageDown: "\x1b[6~",
  end: "\x1b[F",
  home: "\x1b[H",
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
};
const MOVES = [...Array<string>(20).fill(KEY.down), KEY.pageDown, KEY.end, KEY.home];

const colour = (_name: string, text: string): string => `\x1b[36m${text}\x1b[39m`;
const theme = { fg: colour, bg: colour, bold: (text: string) => `\x1b[1m${text}\x1b[22m` };

/** A command's overlay, drawn after each key as pi would draw it. */
class Overlay {
  #component: Component | undefined;
  #screen = "";

  /** It is drawn until it shows `complete`. */
  async open(session: AgentSession, command: string, complete: string): Promise<number[]> {
    const runner = session.extensionRunner;
    const tui = { terminal: { rows: ROWS }, requestRender() {} };
    const custom = async (create: Json): Promise<void> => void (this.#component = create(tui, theme, {}, () => {}));
    const ctx = Object.create(runner.createCommandContext(), { mode: { value: "tui" }, ui: { value: { custom } } });
    const waits = [
      await timed(() =>
        runner
          .getCommand(command)!
          .handler("", ctx)
          .then(() => this.#draw()),
      ),
    ];
    while (!this.#screen.includes(complete)) waits.push(await timed(() => setImmediate().then(() => this.#draw())));
    return waits;
  }

  /** Each key's wait, and each stretch of the work behind it, which the next key would have to wait out. */
  async press(keys: string[], expected: RegExp): Promise<number[]> {
    const waits: number[] = [];
    for (const key of keys) {
      waits.push(
        await timed(() => {
          this.#component!.handleInput!(key);
          this.#draw();
        }),
      );
      while (this.#screen.includes("Searching…"))
        waits.push(await timed(() => setImmediate().then(() => this.#draw())));
    }
    if (!expected.test(stripVTControlCharacters(this.#screen)))
      throw new Error(`the screen does not show ${expected}:\n${this.#screen}`);
    return waits;
  }

  #draw(): void {
    this.#screen = this.#component!.render(COLUMNS).join("\n");
  }
}

export async function benchKeys(paths: string[]): Promise<void> {
  const provider = await new Provider().listen();
  const home = new Home(provider);
  const messages = repeat(messagesOf(paths), (taken) => taken >= ENTRIES);
  const cut = messages.findLastIndex(({ message }, at) => at < ENTRIES - 150 && message.role === "user");
  const entries = link([...archived(messages.slice(0, cut), WINDOW_ENTRIES), ...messages.slice(cut)]);
  const { session, stop } = await startPi(home, { manager: inMemory(home, entries) });
  provider.script.push(say("Done."));
  await session.prompt("Go.");

  const query = textOf(messages[cut])
    .match(/\p{L}{3,}/gu)!
    .slice(0, 2)
    .join(" ");
  const rows: string[][] = [];
  const note = (action: string, waits: number[]): void =>
    void rows.push([action, ms(median(waits)), ms(Math.max(...waits))]);
  const overlay = new Overlay();
  note("Open /episodes", await overlay.open(session, "episodes", "Saved so far"));
  note("Move in the context", await overlay.press(MOVES, /\[Context\]/));
  note("Move in the threads", await overlay.press([KEY.tab, ...MOVES], /\[Threads\]/));
  note("Open a thread", await overlay.press([KEY.enter], /lines 1-/));
  note("Scroll and find in it", await overlay.press([...MOVES, ..."/e", KEY.enter, ..."nnn"], /"e" \d+ of/));
  note("Type the first search", await overlay.press([KEY.escape, ...query], /whole session.* 1\/\d+/));
  note("Move in the hits, open one", await overlay.press([...MOVES, KEY.enter], /lines \d+-/));
  note("Open /pin", await overlay.open(session, "pin", "Latest first"));
  note("Move in its messages", await overlay.press(MOVES, /Latest first.* 1\/\d{4}/));
  const complete = session.extensionRunner.getCommand("pin")!.getArgumentCompletions!;
  const completing: number[] = [];
  for (const prefix of ["", "t", "t4"]) completing.push(await timed(() => complete(prefix)));
  note("Complete a stamp", completing);
  printTable(`Key presses at ${ENTRIES.toLocaleString("en")} entries`, [["Action", "Median", "Longest"], ...rows]);
  await stop();
  provider.close();
  home.remove();
}
