// Where the items of a list come from. Lists and the pager know nothing else of them.

import type { Guest } from "../guest.ts";
import type { Browse, Root, Waiting } from "../wit.ts";

export interface Source {
  items(start: number, count: number): Browse.Listing;
  /** The page, or why there is none. */
  open(target: string): Browse.Page | string;
}

export interface SearchSource extends Source {
  /** Replaces the items with the hits. Gives the reason if it could not. */
  search(query: string): Promise<string | undefined>;
}

const NOT_RUNNING = "pi-pleat is not running.";

/** The shelves that `/episodes` opens by name. */
export const NAMED_SHELVES = new Map<string, Browse.Shelf>([
  ["--context", "context"],
  ["--threads", "threads"],
  ["--notes", "notes"],
]);

/** `counted` is the size of the context in pi's footer. */
export function shelfSource(guest: Guest, shelf: Browse.Shelf, counted?: number): Source {
  return {
    items: (start, count) =>
      guest.call((root) => root.browse.items(shelf, start, count, counted)) ?? {
        total: 0,
        items: [],
        ifEmpty: NOT_RUNNING,
      },
    open: (target) => openPage(guest, target),
  };
}

export function sessionSearch(guest: Guest): SearchSource {
  return {
    ...shelfSource(guest, "hits"),
    async search(query) {
      const reply = await guest.job((root, job) => root.browse.find(job, query));
      return reply.isError ? textOf(reply) : undefined;
    },
  };
}

export const savingsOf = (guest: Guest): Promise<string> =>
  guest.job((root, job) => root.browse.savings(job)).then(textOf);

export const textOf = ({ content }: Waiting.Reply): string =>
  content.flatMap((part) => (part.tag === "text" ? [part.val] : [])).join("\n");

export const isAddress = (guest: Guest, typed: string): boolean =>
  guest.call((root) => root.browse.isAddress(typed)) ?? false;

export const openPage = (guest: Guest, target: string): Browse.Page | string =>
  pageOrRefusal(guest, (root) => root.browse.open(target));

export function pageOrRefusal(guest: Guest, open: (root: Root) => Browse.Page): Browse.Page | string {
  let page: Browse.Page | undefined;
  const { text } = guest.command((root) => (page = open(root)).title);
  return page ?? text;
}

/** The local time, with the date unless that is today's. */
export function timeOf({ time }: Browse.Item): string {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return "";
  const clock = date.toTimeString().slice(0, 5);
  const day = date.toDateString();
  return day === new Date().toDateString() ? clock : `${day.slice(4, 10)} ${clock}`;
}
