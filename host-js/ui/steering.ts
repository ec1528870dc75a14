// What commands and keys do to the model's view.

import type { Guest } from "../guest.ts";

export type Answer = ReturnType<Guest["command"]>;

export const pin = (guest: Guest, stamp: string): Answer => guest.command((root) => root.steering.pin(stamp));

export const unpin = (guest: Guest, stamp: string): Answer => guest.command((root) => root.steering.unpin(stamp));

export const unfold = (guest: Guest, handle: string): Answer => guest.command((root) => root.views.unfold(handle));

/** Says that this fold would overflow the window, if it would. */
export const unfoldWarning = (guest: Guest, handle: string): string | undefined =>
  guest.call((root) => root.steering.unfoldWarning(handle));
