// Draws context size per request as an SVG, one panel a session.

import { type Arm, nameOf } from "./arms.ts";
import { COLOURS, GRID_COLOUR, svg, ticks } from "./drawing.ts";
import type { Played } from "./outcome.ts";

const [WIDTH, PANEL, LEFT, RIGHT, TOP, BOTTOM] = [860, 250, 56, 16, 34, 40];
const [LEGEND_COLUMNS, LEGEND_STEP, LEGEND_ROW] = [4, 200, 24];
/** These tell arms of one kind apart. */
const DASHES = ["none", "7 3", "2 3", "10 3 2 3"];

const escape = (text: string): string =>
  text.replace(/[&<>\p{Cc}]/gu, (c) => (c < " " ? " " : `&#${c.codePointAt(0)};`));

function stroke(arm: Arm, arms: Arm[]): string {
  const position = arms.filter(({ kind }) => kind === arm.kind).indexOf(arm);
  return `stroke="${COLOURS[arm.kind]}" stroke-dasharray="${DASHES[position % DASHES.length]}"`;
}

function panel(name: string, played: Played, arms: Arm[], top: number): string {
  const outcomes = [...played.values()];
  const requests = Math.max(10, ...outcomes.map(({ sizes }) => sizes.length));
  const rows = ticks(Math.max(5000, ...outcomes.flatMap(({ sizes }) => Math.max(...sizes))));
  const x = (request: number): string => (LEFT + (request / requests) * (WIDTH - LEFT - RIGHT)).toFixed(0);
  const y = (tokens: number): string =>
    (top + PANEL - BOTTOM - (tokens / rows.at(-1)!) * (PANEL - TOP - BOTTOM)).toFixed(0);
  return [
    `<text x="${LEFT}" y="${top + 20}" font-weight="bold">${escape(name)}: tokens in each request</text>`,
    ...rows.map(
      (tokens) =>
        `<path d="M${LEFT} ${y(tokens)}H${WIDTH - RIGHT}" stroke="${GRID_COLOUR}"/><text x="${LEFT - 8}" y="${y(tokens)}" dy="4" text-anchor="end">${tokens / 1000}k</text>`,
    ),
    ...ticks(requests)
      .filter((request) => request <= requests)
      .map((request) => `<text x="${x(request)}" y="${y(0)}" dy="18" text-anchor="middle">${request}</text>`),
    ...arms.map((arm) => {
      const points = played.get(nameOf(arm))!.sizes.map((size, at) => `${x(at)},${y(size)}`);
      return `<polyline fill="none" ${stroke(arm, arms)} stroke-width="1.8" points="${points.join(" ")}"/>`;
    }),
  ].join("\n");
}

export function chart(sessions: Map<string, Played>, arms: Arm[]): string {
  const legend = arms.map((arm, at) => {
    const x = LEFT + (at % LEGEND_COLUMNS) * LEGEND_STEP;
    const y = 18 + Math.floor(at / LEGEND_COLUMNS) * LEGEND_ROW;
    return `<path d="M${x} ${y}h22" ${stroke(arm, arms)} stroke-width="3"/><text x="${x + 28}" y="${y + 4}">${nameOf(arm)}</text>`;
  });
  const top = 6 + Math.ceil(arms.length / LEGEND_COLUMNS) * LEGEND_ROW;
  const panels = [...sessions].map(([name, played], at) => panel(name, played, arms, top + at * PANEL));
  return svg(WIDTH, top + sessions.size * PANEL, [...legend, ...panels]);
}
