// Draws each arm's cost against the details that it loses, as an SVG.

import { type Arm, KIND_NAMES, nameOf, rankOf, settingOf } from "./arms.ts";
import { COLOURS, GRID_COLOUR, svg, ticks } from "./drawing.ts";
import type { Report } from "./report.ts";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [760, 500, 72, 40, 76, 56];
/** A label's size is estimated, as the reader's font is not known. */
const [CHAR_WIDTH, LINE_HEIGHT] = [7, 15];
const RADIUS = 5;
const LEGEND_STEP = 130;

interface Point {
  arm: Arm;
  x: number;
  y: number;
}

/** `x` and `y` are its centre. */
interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Axis {
  /** In percent. */
  ticks: number[];
  place(percent: number): number;
}

function axis(most: number, from: number, to: number): Axis {
  const marks = ticks(most);
  return { ticks: marks, place: (percent) => Math.round(from + (percent / marks.at(-1)!) * (to - from)) };
}

function grid(across: Axis, up: Axis): string[] {
  const label = (percent: number): string => `${Number(percent.toPrecision(6))}%`;
  return [
    ...up.ticks.flatMap((tick) => [
      `<path d="M${LEFT} ${up.place(tick)}H${WIDTH - RIGHT}" stroke="${GRID_COLOUR}"/>`,
      `<text x="${LEFT - 10}" y="${up.place(tick)}" dy="4" text-anchor="end">${label(tick)}</text>`,
    ]),
    ...across.ticks.flatMap((tick) => [
      `<path d="M${across.place(tick)} ${TOP}V${HEIGHT - BOTTOM}" stroke="${GRID_COLOUR}"/>`,
      `<text x="${across.place(tick)}" y="${HEIGHT - BOTTOM}" dy="20" text-anchor="middle">${label(tick)}</text>`,
    ]),
    `<text x="${(LEFT + WIDTH - RIGHT) / 2}" y="${HEIGHT - 12}" text-anchor="middle">Details lost</text>`,
    `<text transform="translate(20 ${(TOP + HEIGHT - BOTTOM) / 2}) rotate(-90)" text-anchor="middle">Cost, as a share of plain pi's</text>`,
  ];
}

/** The points of one kind of arm, joined in the order of their settings, and their entry in the legend. */
function series(points: Point[], position: number): string[] {
  const { kind } = points[0]!.arm;
  const dot = (x: number, y: number): string => `<circle cx="${x}" cy="${y}" r="${RADIUS}" fill="${COLOURS[kind]}"/>`;
  const path = points.toSorted((a, b) => rankOf(a.arm) - rankOf(b.arm)).map(({ x, y }) => `${x},${y}`);
  const legendX = LEFT + RADIUS + position * LEGEND_STEP;
  return [
    dot(legendX, 50),
    `<text x="${legendX + 2 * RADIUS}" y="54">${KIND_NAMES[kind]}</text>`,
    `<polyline fill="none" stroke="${COLOURS[kind]}" stroke-width="2" points="${path.join(" ")}"/>`,
    ...points.map(({ x, y }) => dot(x, y)),
  ];
}

const overlap = (a: Box, b: Box): boolean =>
  Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;

/** The lines mostly fall to the right, so the other two corners are tried first. */
function placesAround({ arm, x, y }: Point, text: string): Box[] {
  const size = { width: text.length * CHAR_WIDTH, height: LINE_HEIGHT };
  const [aside, apart] = [size.width / 2 + RADIUS, LINE_HEIGHT];
  const lowerLeft = { ...size, x: x - aside, y: y + apart };
  const upperRight = { ...size, x: x + aside, y: y - apart };
  return [
    ...(arm.kind === "pleat" ? [lowerLeft, upperRight] : [upperRight, lowerLeft]),
    { ...size, x: x + aside, y: y + apart },
    { ...size, x: x - aside, y: y - apart },
    { ...size, x: x + aside + RADIUS, y },
    { ...size, x: x - aside - RADIUS, y },
  ].filter((box) => box.x - size.width / 2 >= LEFT && box.x + size.width / 2 <= WIDTH);
}

function labels(points: Point[]): string[] {
  const taken: Box[] = points.map(({ x, y }) => ({ x, y, width: 2 * RADIUS, height: 2 * RADIUS }));
  const elements: string[] = [];
  for (const point of points) {
    const { kind } = point.arm;
    const text = settingOf(point.arm) ?? (kind === "pleat" ? "default" : KIND_NAMES[kind]);
    const places = placesAround(point, text);
    const box = places.find((place) => !taken.some((other) => overlap(place, other))) ?? places[0]!;
    taken.push(box);
    elements.push(`<text x="${box.x}" y="${box.y}" dy="4" text-anchor="middle" fill="${COLOURS[kind]}">${text}</text>`);
  }
  return elements;
}

export function tradeoff(report: Report, arms: Arm[]): string {
  const percents = arms.map((arm) => {
    const { details, lower } = report.overall.find((all) => all.arm === nameOf(arm))!;
    return { arm, lost: details.of ? (100 * details.lost) / details.of : 0, cost: 100 / lower };
  });
  const across = axis(Math.max(1, ...percents.map(({ lost }) => lost)), LEFT, WIDTH - RIGHT);
  const up = axis(Math.max(...percents.map(({ cost }) => cost)), HEIGHT - BOTTOM, TOP + LINE_HEIGHT);
  const points = percents.map(({ arm, lost, cost }) => ({ arm, x: across.place(lost), y: up.place(cost) }));
  const kinds = [...Map.groupBy(points, ({ arm }) => arm.kind).values()];
  const sessions = report.sessions.length === 1 ? "1 session" : `${report.sessions.length} sessions`;
  return svg(WIDTH, HEIGHT, [
    `<text x="${LEFT}" y="26" font-weight="bold">Cost against details lost: ${sessions}, ${report.title}</text>`,
    `<text x="${WIDTH - RIGHT}" y="54" text-anchor="end">Lower and further left is better</text>`,
    ...grid(across, up),
    ...kinds.flatMap(series),
    ...labels(points),
  ]);
}
