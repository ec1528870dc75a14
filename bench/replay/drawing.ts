// What the replay's charts share.

import type { Arm } from "./arms.ts";

export const COLOURS: Record<Arm["kind"], string> = { plain: "#6e7781", pleat: "#1f6feb", cliff: "#bc4c00" };
export const GRID_COLOUR = "#e4e7eb";

/** From zero, by a round step that gives about five ticks. */
export function ticks(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / 4));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= most / 5)!;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, at) => at * step);
}

/** It has its own background, so that it reads the same on a light page and on a dark one. */
export function svg(width: number, height: number, elements: string[]): string {
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="13" fill="#24292f">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...elements,
    "</svg>\n",
  ].join("\n");
}
