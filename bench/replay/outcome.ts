// What both replays are given, and what they give back.

import type { Loss } from "./memory.ts";

/** Prices are multiples of plain input. */
export interface Conditions {
  window: number;
  readPrice?: number;
  /** With the short cache retention. */
  writePrice?: number;
  /** The model is local and lists no prices. The bill stays as it is. */
  free?: boolean;
  longCache?: boolean;
}

export const DEFAULTS = { window: 200_000, readPrice: 0.1, writePrice: 1.25 };

export interface Outcome {
  /** In the recording. */
  responses: number;
  /** The size of each request but pi's summaries. */
  sizes: number[];
  tokens: number;
  /** In tokens of plain input. */
  cost: number;
  edits: number;
  rereads: number;
  answers: Loss;
  details: Loss;
  rejected: string[];
  summaries: number;
  autoFolds: number;
}

/** One session under one set of conditions. By the arm's name, with plain pi first. */
export type Played = Map<string, Outcome>;

/** A file under each set of conditions, or why it could not be played. */
export type FileResult = Played[] | Error;
