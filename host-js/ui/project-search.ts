// The search over all of a project's sessions, and its hits in words.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Guest } from "../guest.ts";
import { offerSessions } from "../project.ts";
import type { Browse, Project } from "../wit.ts";
import { pageOrRefusal, type SearchSource, textOf } from "./sources.ts";

export const PROJECT_FLAG = "--project";
const MOST_HITS = 50;

/** What follows the flag, if `typed` starts with it. */
export function projectQuery(typed: string): string | undefined {
  return typed.split(/\s/, 1)[0] === PROJECT_FLAG ? typed.slice(PROJECT_FLAG.length).trim() : undefined;
}

/** An item's target is the place of its hit in `hits`. */
export class ProjectSearch implements SearchSource {
  readonly ifEmpty = "No session of this project has that.";
  hits: Project.Hit[] = [];
  /** A line for each thing that the last search did not cover. */
  gaps: string[] = [];
  readonly #ctx: ExtensionContext;
  readonly #guest: Guest;
  #offered = false;

  constructor(ctx: ExtensionContext, guest: Guest) {
    this.#ctx = ctx;
    this.#guest = guest;
  }

  async search(query: string): Promise<string | undefined> {
    if (!this.#offered) offerSessions(this.#guest, this.#ctx);
    const reply = await this.#guest.job((root, job) => root.project.find(job, query, false, MOST_HITS));
    // A fault replaces the instance, and the new one knows no files.
    this.#offered = !reply.isError;
    this.hits = [];
    this.gaps = [];
    if (reply.isError) return textOf(reply);
    this.#guest.call(({ project }) => {
      this.hits = project.hits();
      this.gaps = [...unsearchedLines(project.unsearched()), ...project.skipped()];
    });
    return undefined;
  }

  items(start: number, count: number): Browse.Listing {
    const items = this.hits.slice(start, start + count).map((hit, offset) => ({
      target: String(start + offset),
      label: `${hit.stamp} ${hit.speaker}`,
      text: hit.excerpt,
      detail: `${sessionOf(hit)}\n> ${hit.prompt}`,
      size: "",
      pinned: false,
    }));
    return { total: this.hits.length, items, ifEmpty: this.ifEmpty };
  }

  open(target: string): Browse.Page | string {
    return pageOrRefusal(this.#guest, (root) => root.project.open(Number(target)));
  }
}

function unsearchedLines(count: number): string[] {
  if (count === 0) return [];
  const sessions = count === 1 ? "The oldest session" : `The ${count} oldest sessions`;
  return [`${sessions} did not fit in memory. In a shell, pi-pleat search covers all.`];
}

/** The hit's line, with where it is from. */
export const quotation = (hit: Project.Hit): string =>
  `From session "${hit.session}" (${[dateOf(hit), addressOf(hit)].filter(Boolean).join(", ")}):\n> ${hit.excerpt}\n`;

export const plainHit = (hit: Project.Hit): string =>
  `${addressOf(hit)} ${hit.speaker}: ${hit.excerpt}\n  ${sessionOf(hit)}\n  > ${hit.prompt}`;

const addressOf = ({ handle, stamp }: Project.Hit): string => `${handle} ${stamp}`.trim();

const sessionOf = (hit: Project.Hit): string => `${dateOf(hit)} ${hit.session}`.trim();

/** The local day, as 2026-03-14. */
function dateOf({ time }: Project.Hit): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}
