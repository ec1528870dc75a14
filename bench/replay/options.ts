// The replay's command line.

import { parseArgs } from "node:util";
import { type Arm, KEEPS, PLAIN, PLEAT } from "./arms.ts";
import { sessionFiles, typedPath } from "./files.ts";
import { type Conditions, DEFAULTS } from "./outcome.ts";

export const USAGE = `Usage: npm run replay -- [options] <session.jsonl or folder>...
  --native         play through the core alone, with a model of pi: much faster
  --json           print the figures as JSON
  --window N       the model's window in tokens (default: ${DEFAULTS.window})
  --read-price X   of a cache read, relative to input (default: ${DEFAULTS.readPrice})
  --write-price X  of a cache write, relative to input (default: ${DEFAULTS.writePrice})
  --all            also a 32k and a 1M window, zero prices, and the long cache retention
  --chart FILE     where the chart goes (default: replay-out/context.svg)
  --tradeoff FILE  also draw each arm's cost against the details that it loses
Without --native:
  --keep LIST      also pi-pleat with these values of episodes.autoFoldKeep, such as less,more
  --cliff LIST     also CliffCompaction at these thresholds in tokens, such as 30000,45000
With --native:
  --tuning FILE    JSON with the fold policy's constants that are to differ
  --request N      print the request before response N of one session, counting from 1
  --out FILE       write that request to a file instead`;

export interface Options {
  files: string[];
  native: boolean;
  json: boolean;
  /** The first is the one that is drawn. */
  conditions: Conditions[];
  /** Plain pi and our defaults come first. */
  arms: Arm[];
  chart: string;
  tradeoff: string | undefined;
  tuning: string | undefined;
  request: number | undefined;
  out: string | undefined;
}

function count(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new Error(`--${option} takes a whole number from 1 to 999999999, not "${text}"`);
  return Number(text);
}

function price(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d*\.?\d+$/.test(text) || Number(text) === 0)
    throw new Error(`--${option} takes a number above 0, not "${text}"`);
  return Number(text);
}

function keepArms(list: string | undefined): Arm[] {
  const given = list?.split(",") ?? [];
  const unknown = given.find((text) => !KEEPS.some((keep) => keep === text));
  if (unknown !== undefined) throw new Error(`--keep takes any of ${KEEPS.join(",")}, not "${unknown}"`);
  // The default is always played.
  return KEEPS.filter((keep) => keep !== "normal" && given.includes(keep)).map((keep) => ({ kind: "pleat", keep }));
}

function cliffArms(list: string | undefined): Arm[] {
  return [...new Set(list?.split(","))].map((text) => ({ kind: "cliff", threshold: count("cliff", text)! }));
}

export function readOptions(): Options {
  const [flag, text] = [{ type: "boolean", default: false }, { type: "string" }] as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      native: flag,
      json: flag,
      all: flag,
      window: text,
      "read-price": text,
      "write-price": text,
      chart: text,
      tradeoff: text,
      keep: text,
      cliff: text,
      tuning: text,
      request: text,
      out: text,
    },
  });
  const files = positionals.map(typedPath).flatMap(sessionFiles);
  const request = count("request", values.request);
  if (files.length === 0) throw new Error("there is no session to replay");
  if (!values.native && (values.tuning !== undefined || request))
    throw new Error("--tuning and --request need --native");
  if (values.native && (values.keep ?? values.cliff) !== undefined)
    throw new Error("--keep and --cliff play through pi, so leave out --native");
  if (values.out !== undefined && !request) throw new Error("--out needs --request");
  if (request && (files.length > 1 || values.all || values.json))
    throw new Error("--request takes one session, and neither --all nor --json");

  const given = {
    window: count("window", values.window) ?? DEFAULTS.window,
    readPrice: price("read-price", values["read-price"]) ?? DEFAULTS.readPrice,
    writePrice: price("write-price", values["write-price"]) ?? DEFAULTS.writePrice,
  };
  const variations = values.all ? [{ window: 32_768 }, { window: 1_000_000 }, { free: true }, { longCache: true }] : [];
  return {
    files,
    native: values.native,
    json: values.json,
    conditions: [given, ...variations.map((variation) => ({ ...given, ...variation }))],
    arms: [PLAIN, PLEAT, ...keepArms(values.keep), ...cliffArms(values.cliff)],
    tradeoff: values.tradeoff && typedPath(values.tradeoff),
    chart: typedPath(values.chart ?? "replay-out/context.svg"),
    tuning: values.tuning && typedPath(values.tuning),
    request,
    out: values.out && typedPath(values.out),
  };
}
