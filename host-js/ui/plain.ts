// The screens as plain text, for print and RPC modes.

import { writeSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { stripVTControlCharacters } from "node:util";
import { truncateToWidth } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";
import { tell } from "../ports/user.ts";
import type { Browse } from "../wit.ts";
import { countedTokens } from "./gauge.ts";
import { plainHit, PROJECT_FLAG, projectQuery, ProjectSearch } from "./project-search.ts";
import { isAddress, NAMED_SHELVES, openPage, savingsOf, sessionSearch, shelfSource, timeOf } from "./sources.ts";
import type { Answer } from "./steering.ts";

const WIDTH = 80;
const MOST_CHOICES = 30;
const EVERY_ITEM = 2 ** 32 - 1;

/** In print mode it is the output, and pi has redirected `process.stdout`. */
export function print(ctx: ExtensionContext, text: string): void {
  if (ctx.mode === "print" && !ctx.hasUI) writeSync(1, `${text}\n`);
  else tell(ctx, "info", text);
}

export function report(ctx: ExtensionContext, { text, refused }: Answer): void {
  if (refused) tell(ctx, "warning", text);
  else print(ctx, text);
}

/** What a picker would offer, and how to choose. */
export function plainShelf(guest: Guest, shelf: Browse.Shelf, usage: string): string {
  const listing = shelfSource(guest, shelf).items(0, MOST_CHOICES);
  return listing.total > 0 ? `${listed(listing)}\n${usage}` : listing.ifEmpty;
}

export async function plainEpisodes(ctx: ExtensionContext, guest: Guest, typed: string): Promise<Answer> {
  const query = projectQuery(typed);
  if (query !== undefined) return plainProject(ctx, guest, query);
  const counted = countedTokens(ctx);
  const all = (shelf: Browse.Shelf): Browse.Listing => shelfSource(guest, shelf, counted).items(0, EVERY_ITEM);
  const shelf = NAMED_SHELVES.get(typed);
  if (!typed) {
    const [savings, threads] = [await savingsOf(guest), listed(all("threads"))];
    return guest.command((root) => [root.browse.window(counted).plain, savings, threads].join("\n"));
  }
  if (shelf === "notes") return { text: inFull(guest, all(shelf)), refused: false };
  if (shelf) return { text: listed(all(shelf)), refused: false };
  if (isAddress(guest, typed)) {
    const page = openPage(guest, typed);
    return typeof page === "string" ? { text: page, refused: true } : { text: page.text, refused: false };
  }
  const refusal = await sessionSearch(guest).search(typed);
  if (refusal) return { text: refusal, refused: true };
  const { items, ifEmpty } = all("hits");
  return { text: items.map(({ label, text }) => `${label}: ${text}\n`).join("") || ifEmpty, refused: false };
}

async function plainProject(ctx: ExtensionContext, guest: Guest, query: string): Promise<Answer> {
  if (!query) return { text: `Add what to search for: /episodes ${PROJECT_FLAG} QUERY`, refused: true };
  const project = new ProjectSearch(ctx, guest);
  const refusal = await project.search(query);
  if (refusal) return { text: refusal, refused: true };
  const found = project.hits.map(plainHit).join("\n") || project.ifEmpty;
  return { text: [found, ...project.gaps].join("\n"), refused: false };
}

function listed({ items, total, ifEmpty }: Browse.Listing): string {
  const lines = items.flatMap((item) => {
    const size = item.size && `~${item.size}`;
    const first = [timeOf(item), item.label, item.pinned && "(pinned)", size, item.text].filter(Boolean).join(" ");
    return item.detail ? [first, `  ${item.detail}`] : [first];
  });
  if (total > items.length) lines.push(`and ${total - items.length} older`);
  return lines.map((line) => stripVTControlCharacters(truncateToWidth(line, WIDTH, "…"))).join("\n") || ifEmpty;
}

function inFull(guest: Guest, { items, ifEmpty }: Browse.Listing): string {
  const pages = items.map(({ target }) => openPage(guest, target));
  return (
    pages.map((page) => (typeof page === "string" ? page : `--- ${page.title} ---\n${page.text}`)).join("") || ifEmpty
  );
}
