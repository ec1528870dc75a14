// The arguments that pi's editor offers for our commands.

import type { AutocompleteItem } from "@earendil-works/pi-tui";
import type { Guest } from "../guest.ts";
import type { Browse } from "../wit.ts";
import { shelfSource } from "./sources.ts";

/** Each key press reads this many, so older ones are left to the pickers. */
const NEWEST = 100;

/** The stamps or handles of a shelf. One that is typed in full is not offered, so that enter submits it. */
export function completions(guest: Guest, shelf: Browse.Shelf, prefix: string): AutocompleteItem[] {
  const { items } = shelfSource(guest, shelf).items(0, NEWEST);
  // Enter would take `t130` for a typed `t13`, which may be too old to be among these.
  const isStamp = /^t\d+$/.test(prefix);
  const offered = items.filter(({ target }) => target.startsWith(prefix) && target !== prefix);
  const choices = offered.map(({ target, text }) => ({ value: target, label: target, description: text }));
  return isStamp && choices.length > 0 ? [{ value: prefix, label: prefix }, ...choices] : choices;
}

/** Fixed words, each with what it does. */
export function words(meanings: Record<string, string>, prefix: string): AutocompleteItem[] {
  return Object.entries(meanings)
    .filter(([word]) => word.startsWith(prefix) && word !== prefix)
    .map(([word, description]) => ({ value: word, label: word, description }));
}
