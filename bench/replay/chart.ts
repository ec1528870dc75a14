// Draws context size per request as an SVG, one panel a session.

import type { Arm, Played } from "./outcome.ts";

const COLOURS: Record<Arm, string> = { "plain pi": "#8b949e", "blank old results": "#d9822b", "pi-pleat": "#1f6feb" };
const [WIDTH, PANEL, LEFT, RIGHT, TOP, BOTTOM, LEGEND] = [860, 250, 56, 16, 34, 40, 30];

const escape = (text: string): string =>
  text.replace(/[&<>\p{Cc}]/gu, (c) => (c < " " ? " " : `&#${c.codePointAt(0)};`));

/** A round step that gives about five ticks. */
function ticks(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= most / 5)!;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

function panel(name: string, played: Played, top: number): string {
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
        `<path d="M${LEFT} ${y(tokens)}H${WIDTH - RIGHT}" stroke="#e4e7eb"/><text x="${LEFT - 8}" y="${y(tokens)}" dy="4" text-anchor="end">${tokens / 1000}k</text>`,
    ),
    ...ticks(requests)
      .filter((request) => request <= requests)
      .map((request) => `<text x="${x(request)}" y="${y(0)}" dy="18" text-anchor="middle">${request}</text>`),
    ...[...played].map(
      ([arm, { sizes }]) =>
        `<polyline fill="none" stroke="${COLOURS[arm]}" stroke-width="1.8" points="${sizes.map((size, at) => `${x(at)},${y(size)}`).join(" ")}"/>`,
    ),
  ].join("\n");
}

export function chart(sessions: Map<string, Played>): string {
  const arms = new Set([...sessions.values()].flatMap((played) => [...played.keys()]));
  const height = LEGEND + sessions.size * PANEL;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13" fill="#24292f">`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    ...[...arms].map(
      (arm, at) =>
        `<path d="M${LEFT + at * 170} 18h22" stroke="${COLOURS[arm]}" stroke-width="3"/><text x="${LEFT + 28 + at * 170}" y="22">${arm}</text>`,
    ),
    ...[...sessions].map(([name, played], at) => panel(name, played, LEGEND + at * PANEL)),
    "</svg>\n",
  ].join("\n");
}
