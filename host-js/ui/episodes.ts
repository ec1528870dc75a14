// `/episodes` and the pickers: lists with a search above them, and a pager for what is opened.

import { existsSync } from "node:fs";
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { matchesKey, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";
import { tell } from "../ports/user.ts";
import type { Browse, Project } from "../wit.ts";
import { countedTokens, drawGauge } from "./gauge.ts";
import { ItemList } from "./list.ts";
import { isBack, overlay, type Screen, spread, type Stage } from "./overlay.ts";
import { Pager } from "./pager.ts";
import { ProjectSearch, projectQuery, quotation } from "./project-search.ts";
import { LiveSearch } from "./search.ts";
import { isAddress, NAMED_SHELVES, openPage, savingsOf, sessionSearch, shelfSource } from "./sources.ts";
import { type Answer, pin, unfold, unfoldWarning, unpin } from "./steering.ts";

export interface Picker {
  verb: "pin" | "unpin" | "unfold";
  shelf: Browse.Shelf;
  /** Takes a stamp, or for an unfold a handle. */
  act(chosen: string): Answer;
}

/** What the user chose to do with a hit. Both wait until the overlay has closed. */
interface Departure {
  action: "quote" | "resume";
  hit: Project.Hit;
}

const TABS: Browse.Shelf[] = ["context", "threads", "notes"];
/** On a lower screen the gauge gives way to the list. */
const FEWEST_LIST_ROWS = 4;

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export async function browseEpisodes(ctx: ExtensionCommandContext, guest: Guest, typed: string): Promise<void> {
  const page = isAddress(guest, typed) ? openPage(guest, typed) : undefined;
  if (typeof page === "string") return tell(ctx, "warning", page);
  let browser: Browser | undefined;
  await overlay(ctx, "Episodes", (stage) => {
    browser = new Browser(ctx, guest, stage);
    if (page) browser.show(page);
    else browser.start(typed);
    return browser;
  });
  if (browser?.departure) await depart(ctx, browser.departure);
}

async function depart(ctx: ExtensionCommandContext, { action, hit }: Departure): Promise<void> {
  if (action === "quote") ctx.ui.setEditorText([ctx.ui.getEditorText(), quotation(hit)].filter(Boolean).join("\n"));
  else if (hit.file === ctx.sessionManager.getSessionFile()) tell(ctx, "info", "That is this session.");
  // pi would start an empty session in its place.
  else if (!existsSync(hit.file)) tell(ctx, "warning", "That session's file is gone.");
  else await ctx.switchSession(hit.file);
}

/** The answer to what the user chose, if they did. */
export async function pick(ctx: ExtensionContext, guest: Guest, picker: Picker): Promise<Answer | undefined> {
  const { total, ifEmpty } = shelfSource(guest, picker.shelf).items(0, 0);
  if (total === 0) return { text: ifEmpty, refused: false };
  let browser: Browser | undefined;
  await overlay(ctx, capitalised(picker.verb), (stage) => (browser = new Browser(ctx, guest, stage, picker)));
  return browser?.picked;
}

class Browser implements Screen {
  picked: Answer | undefined;
  departure: Departure | undefined;
  readonly #ctx: ExtensionContext;
  readonly #guest: Guest;
  readonly #stage: Stage;
  readonly #picker: Picker | undefined;
  readonly #search: LiveSearch;
  readonly #lists: ItemList[];
  /** Set while the search covers all of the project's sessions. */
  #project: ProjectSearch | undefined;
  #tab = 0;
  #counted: number | undefined;
  #gauge: Browse.Gauge | undefined;
  #savings = "";
  #reading: { title: string; pager: Pager } | undefined;
  /** What the last key did. */
  #answer: Answer | undefined;

  constructor(ctx: ExtensionContext, guest: Guest, stage: Stage, picker?: Picker) {
    this.#ctx = ctx;
    this.#guest = guest;
    this.#stage = stage;
    this.#picker = picker;
    this.#search = new LiveSearch(sessionSearch(guest), stage.repaint);
    this.#lists = (picker ? [picker.shelf] : TABS).map(
      (shelf) =>
        new ItemList({
          items: (start, count) => shelfSource(guest, shelf, this.#counted).items(start, count),
          open: (target) => openPage(guest, target),
        }),
    );
    this.#refresh();
    if (!picker) void this.#addSavings();
  }

  /** Takes the name of a shelf, or something to search for. */
  start(typed: string): void {
    const shelf = NAMED_SHELVES.get(typed);
    const query = projectQuery(typed);
    if (query !== undefined) this.#switchScope();
    if (shelf) this.#tab = TABS.indexOf(shelf);
    else this.#search.type((query ?? typed).replace(/\s+/g, " "));
  }

  show(page: Browse.Page | string): void {
    if (typeof page === "string") this.#answer = { text: page, refused: true };
    else this.#reading = { title: page.title, pager: new Pager(page.text, page.line) };
  }

  hint(): string {
    if (this.#reading) return "↑↓ pgup pgdn scroll · / find · esc back";
    if (this.#picker) return `↑↓ choose · enter ${this.#picker.verb} · tab read · esc close`;
    const item = this.#list?.chosen;
    if (this.#project) return item ? "enter open · ctrl+t to editor · ctrl+r resume · esc" : "esc";
    const keys = [
      item && "enter open",
      item?.stamp && (item.pinned ? "ctrl+p unpin" : "ctrl+p pin"),
      item?.fold && "ctrl+r unfold",
      !this.#search.query && "tab",
      "esc",
    ];
    return keys.filter(Boolean).join(" · ");
  }

  render(width: number, height: number): string[] {
    const { theme } = this.#stage;
    if (this.#reading)
      return [theme.bold(this.#reading.title), ...this.#reading.pager.render(theme, width, height - 1)];
    const [list, notice] = [this.#list, this.#notice(width)];
    const gauge = this.#gauge && !this.#project ? drawGauge(this.#gauge, this.#savings, theme, width) : [];
    const room = height - notice.length - 2;
    const top = room - gauge.length >= FEWEST_LIST_ROWS ? gauge : gauge.slice(0, 1);
    const rows = list?.render(theme, width, room - top.length) ?? [];
    const tabs = spread(this.#tabs(), theme.fg("dim", list?.position ?? ""), width);
    return [...top, tabs, this.#searchLine(width), ...rows, ...notice];
  }

  handleInput(data: string): void {
    this.#answer = undefined;
    if (this.#reading) {
      if (isBack(data) && !this.#reading.pager.isFinding) this.#reading = undefined;
      else this.#reading.pager.handleInput(data);
    } else if (isBack(data)) {
      if (this.#search.query) this.#search.clear();
      else this.#stage.close();
    } else if (matchesKey(data, "enter")) {
      if (this.#picker) this.#pick(this.#picker);
      else this.#open();
    } else if (matchesKey(data, "ctrl+s") && !this.#picker) this.#switchScope();
    else if (this.#project) this.#handleProjectKey(this.#project, data);
    else if (matchesKey(data, "tab")) {
      if (this.#picker) this.#open();
      else this.#turnTab(1);
    } else if (matchesKey(data, "shift+tab")) this.#turnTab(-1);
    else if (matchesKey(data, "ctrl+p")) this.#togglePin();
    else if (matchesKey(data, "ctrl+r")) this.#unfold();
    else if (!this.#list?.move(data)) this.#search.type(data);
  }

  #handleProjectKey(project: ProjectSearch, data: string): void {
    if (matchesKey(data, "ctrl+t")) this.#leaveWithHit(project, "quote");
    else if (matchesKey(data, "ctrl+r")) this.#leaveWithHit(project, "resume");
    else if (matchesKey(data, "tab")) {
      if (this.#gaps.length > 0) this.show({ title: "Not searched", text: this.#gaps.join("\n") });
    } else if (!this.#list?.move(data)) this.#search.type(data);
  }

  #leaveWithHit(project: ProjectSearch, action: Departure["action"]): void {
    const hit = project.hits[Number(this.#list?.chosen?.target)];
    if (!hit) return;
    this.departure = { action, hit };
    // No further search may start, since the session may be about to go.
    this.#search.clear();
    this.#stage.close();
  }

  #switchScope(): void {
    this.#project = this.#project ? undefined : new ProjectSearch(this.#ctx, this.#guest);
    this.#search.switchTo(this.#project ?? sessionSearch(this.#guest));
  }

  get #list(): ItemList | undefined {
    const { query, outcome } = this.#search;
    if (!query) return this.#project ? undefined : this.#lists[this.#tab];
    return outcome instanceof ItemList && !this.#isAddressTyped ? outcome : undefined;
  }

  /** A stamp or a handle names something of this session only. */
  get #isAddressTyped(): boolean {
    return !this.#project && isAddress(this.#guest, this.#search.query);
  }

  /** What the hits on screen do not cover. */
  get #gaps(): string[] {
    return this.#project && this.#list ? this.#project.gaps : [];
  }

  #searchLine(width: number): string {
    const key = this.#picker ? "" : `ctrl+s ${this.#project ? "this session" : "all sessions"}`;
    const [input = ""] = this.#search.input.render(key ? Math.max(1, width - key.length - 1) : width);
    return key ? `${input} ${this.#stage.theme.fg("dim", key)}` : input;
  }

  #tabs(): string {
    const { theme } = this.#stage;
    const { query, isRunning } = this.#search;
    if (this.#isAddressTyped) return theme.fg("muted", `Enter ${this.#picker?.verb ?? "open"}s ${query}`);
    if (query && isRunning) return theme.fg("muted", "Searching…");
    if (this.#project) return theme.fg("accent", "In all of this project's sessions");
    if (query) return theme.fg("muted", "In the whole session");
    if (this.#picker) return theme.fg("muted", "Latest first");
    const name = (shelf: string, tab: number): string =>
      tab === this.#tab ? theme.fg("accent", `[${capitalised(shelf)}]`) : theme.fg("muted", ` ${capitalised(shelf)} `);
    return TABS.map(name).join(" ");
  }

  /** The last key's answer, a refused search, what it left out, or a warning that the chosen fold will not fit. */
  #notice(width: number): string[] {
    const { outcome } = this.#search;
    const fold = this.#list?.chosen?.detail ? this.#list.chosen.fold : undefined;
    const refusal = typeof outcome === "string" ? outcome : undefined;
    const [gap, ...moreGaps] = this.#gaps;
    const gaps = moreGaps.length > 0 ? `${gap}\nand ${moreGaps.length} more · tab lists them` : gap;
    const text = this.#answer?.text ?? refusal ?? gaps ?? (fold && unfoldWarning(this.#guest, fold));
    const colour = this.#answer?.refused === false ? "success" : "warning";
    return text ? wrapTextWithAnsi(text, width).map((line) => this.#stage.theme.fg(colour, line)) : [];
  }

  #turnTab(step: number): void {
    this.#search.clear();
    this.#tab = (this.#tab + step + this.#lists.length) % this.#lists.length;
  }

  #open(): void {
    const list = this.#list;
    if (list?.chosen) this.show(list.source.open(list.chosen.target));
    else if (this.#isAddressTyped) this.show(openPage(this.#guest, this.#search.query));
  }

  #pick({ verb, act }: Picker): void {
    const { query } = this.#search;
    const item = this.#list?.chosen;
    const listed = verb === "unfold" ? item?.fold : item?.stamp;
    const chosen = this.#isAddressTyped ? query : listed;
    this.#answer = chosen ? act(chosen) : { text: `There is nothing to ${verb} here.`, refused: true };
    if (this.#answer.refused) return;
    this.picked = this.#answer;
    this.#stage.close();
  }

  #togglePin(): void {
    const item = this.#list?.chosen;
    if (!item?.stamp) return;
    this.#answer = item.pinned ? unpin(this.#guest, item.stamp) : pin(this.#guest, item.stamp);
    this.#refresh();
  }

  #unfold(): void {
    const fold = this.#list?.chosen?.fold;
    if (!fold) return;
    this.#answer = unfold(this.#guest, fold);
    this.#refresh();
  }

  async #addSavings(): Promise<void> {
    this.#savings = await savingsOf(this.#guest);
    this.#stage.repaint();
  }

  #refresh(): void {
    if (!this.#picker) {
      this.#counted = countedTokens(this.#ctx);
      this.#gauge = this.#guest.call((root) => root.browse.window(this.#counted));
    }
    for (const list of [...this.#lists, this.#list]) list?.refresh();
  }
}
