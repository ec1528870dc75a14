// The figures of either replay, for each session and for all, as data and as a table.

import { printTable, times } from "../table.ts";
import type { Loss } from "./memory.ts";
import type { Conditions, Outcome, Played } from "./outcome.ts";

interface Figures {
  arm: string;
  tokens: number;
  cost: number;
  /** Plain pi's tokens and cost over these. For all sessions, the geometric mean. */
  fewer: number;
  lower: number;
  rereads: Loss;
  answers: Loss;
  details: Loss;
  responses: number;
  summaries: number;
  folds: number;
  foldsPer100: number;
  rejected: number;
}

interface Range {
  least: number;
  most: number;
}

interface Overall extends Figures {
  fewerRange: Range;
  lowerRange: Range;
  /** By cost against plain pi. */
  worstSession: string;
}

export interface Report {
  title: string;
  conditions: Conditions;
  sessions: { name: string; arms: Figures[] }[];
  overall: Overall[];
}

function figures(arm: string, outcome: Outcome, plain: Outcome): Figures {
  const { tokens, cost, answers, details, responses, summaries, autoFolds } = outcome;
  return {
    arm,
    tokens,
    cost,
    fewer: plain.tokens / tokens,
    lower: plain.cost / cost,
    rereads: { lost: outcome.rereads, of: outcome.edits },
    answers,
    details,
    responses,
    summaries,
    folds: autoFolds,
    foldsPer100: (100 * autoFolds) / responses,
    rejected: outcome.rejected.length,
  };
}

function overall(arm: string, sessions: Report["sessions"]): Overall {
  const all = sessions.map(({ arms }) => arms.find((one) => one.arm === arm)!);
  const sum = (count: (one: Figures) => number): number => all.reduce((total, one) => total + count(one), 0);
  const mean = (key: "fewer" | "lower"): number => Math.exp(sum((one) => Math.log(one[key])) / all.length);
  const range = (key: "fewer" | "lower"): Range => {
    const ratios = all.map((one) => one[key]);
    return { least: Math.min(...ratios), most: Math.max(...ratios) };
  };
  const pooled = (key: "rereads" | "answers" | "details"): Loss => ({
    lost: sum((one) => one[key].lost),
    of: sum((one) => one[key].of),
  });
  const responses = sum((one) => one.responses);
  const folds = sum((one) => one.folds);
  const lowerRange = range("lower");
  return {
    arm,
    tokens: sum((one) => one.tokens),
    cost: sum((one) => one.cost),
    fewer: mean("fewer"),
    lower: mean("lower"),
    rereads: pooled("rereads"),
    answers: pooled("answers"),
    details: pooled("details"),
    responses,
    summaries: sum((one) => one.summaries),
    folds,
    foldsPer100: (100 * folds) / responses,
    rejected: sum((one) => one.rejected),
    fewerRange: range("fewer"),
    lowerRange,
    worstSession: sessions[all.findIndex((one) => one.lower === lowerRange.least)]!.name,
  };
}

export function toReport(title: string, conditions: Conditions, played: Map<string, Played>): Report {
  const sessions = [...played].map(([name, arms]) => ({
    name,
    arms: [...arms].map(([arm, outcome]) => figures(arm, outcome, arms.get("plain pi")!)),
  }));
  return { title, conditions, sessions, overall: sessions[0]!.arms.map(({ arm }) => overall(arm, sessions)) };
}

const percent = ({ lost, of }: Loss): string => (of ? `${((100 * lost) / of).toFixed(1)}%` : "-");
const millions = (tokens: number): string => `${(tokens / 1e6).toFixed(2)}M`;
const span = ({ least, most }: Range): string => `${times(least)} to ${times(most)}`;

const COLUMNS: Record<string, (one: Figures) => string | number> = {
  Arm: (one) => one.arm,
  Input: (one) => millions(one.tokens),
  Fewer: (one) => times(one.fewer),
  Cost: (one) => millions(one.cost),
  Lower: (one) => times(one.lower),
  "Re-reads": ({ rereads }) => `${rereads.lost}/${rereads.of} ${percent(rereads)}`,
  "Answers lost": (one) => percent(one.answers),
  "Details lost": (one) => percent(one.details),
  Summaries: (one) => one.summaries,
  Folds: (one) => one.folds,
  "Per 100": (one) => one.foldsPer100.toFixed(1),
  Rejected: (one) => one.rejected,
};

export function printReport(report: Report): void {
  const rows = [...report.sessions, { name: "all (geometric mean)", arms: report.overall }].flatMap(({ name, arms }) =>
    arms.map((one, at) => [at === 0 ? name : "", ...Object.values(COLUMNS).map((cell) => cell(one))]),
  );
  printTable(report.title, [["Session", ...Object.keys(COLUMNS)], ...rows]);
  if (report.sessions.length === 1) return;
  const ranges = report.overall
    .slice(1)
    .map((all) => [all.arm, span(all.fewerRange), span(all.lowerRange), all.worstSession]);
  printTable("Range over the sessions", [["Arm", "Fewer", "Lower", "Worst by cost"], ...ranges]);
}
