// Draws the largest sessions' input as pairs of bars, in SVG.

import { basename } from "node:path";
import { printable } from "./terminal.js";

/**
 * @typedef {{ tokens: number, dollars: number | null }} Amount
 * @typedef {{ plain: Amount, pleat: Amount }} Figures
 * @typedef {{ note: string, sessions: (Figures & { file: string, warnings: string[] })[], total: Figures }} Report
 */

const MOST_SESSIONS = 20;
const WIDTH = 800;
const MARGIN = 20;
const LONGEST_BAR = 540;
const LINE = 18;
const PAIR = 3.5 * LINE;
const SIDES = /** @type {const} */ ([
  { side: "plain", name: "plain pi", colour: "#9aa0a6" },
  { side: "pleat", name: "pi-pleat", colour: "#1a73e8" },
]);

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {Report} report @returns {string} */
export function chart({ note, sessions, total }) {
  const largest = sessions.toSorted((a, b) => b.plain.tokens - a.plain.tokens).slice(0, MOST_SESSIONS);
  const scale = Math.max(...largest.map(longer));
  const listTop = 3 * LINE + PAIR + LINE;
  const noteTop = listTop + (largest.length + 0.5) * PAIR;
  const noteLines = note.split("\n");
  const height = noteTop + noteLines.length * LINE;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="100%" height="100%" fill="white"/>`,
    heading(1.5 * LINE, "Input tokens and their cost"),
    pair(total, { title: "In all", top: 3 * LINE, scale: longer(total) }),
    heading(listTop, `By session, on their own scale (the largest ${largest.length} of ${sessions.length})`),
    ...largest.map((session, at) =>
      pair(session, { title: basename(session.file), top: listTop + 1.5 * LINE + at * PAIR, scale }),
    ),
    ...noteLines.map((line, at) => text(MARGIN, noteTop + at * LINE, line)),
    "</svg>\n",
  ].join("\n");
}

/** @param {Figures} figures @returns {number} */
const longer = ({ plain, pleat }) => Math.max(plain.tokens, pleat.tokens, 1);

/** @param {Figures} figures @param {{ title: string, top: number, scale: number }} place @returns {string} */
function pair(figures, { title, top, scale }) {
  const bars = SIDES.map(({ side, name, colour }, at) => {
    const { tokens, dollars } = figures[side];
    const width = Math.round((LONGEST_BAR * Math.max(tokens, 0)) / scale);
    const y = top + 6 + at * LINE;
    const label = `${name}: ${compact.format(tokens)}${dollars === null ? "" : `, $${dollars.toFixed(2)}`}`;
    const bar = `<rect x="${MARGIN}" y="${y}" width="${width}" height="${LINE - 3}" fill="${colour}"/>`;
    return bar + text(MARGIN + width + 6, y + 12, label);
  });
  return [text(MARGIN, top, title), ...bars].join("\n");
}

/** @param {number} y @param {string} words @returns {string} */
const heading = (y, words) => `<g font-size="15" font-weight="bold">${text(MARGIN, y, words)}</g>`;

/** @param {number} x @param {number} y @param {string} words @returns {string} */
function text(x, y, words) {
  const escaped = printable(words).replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}">${escaped}</text>`;
}
