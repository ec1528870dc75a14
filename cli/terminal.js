// Writing for a person, or for a pipe.

import { styleText } from "node:util";

/** A file's name may hold anything. @param {string} text @returns {string} */
export const printable = (text) => text.replace(/[^\P{Cc}\n\t]/gu, "?");

/** @param {string} text */
export const complain = (text) => console.error(`pi-pleat: ${printable(text)}`);

/**
 * Only on a terminal, and not under NO_COLOR.
 * @param {Parameters<typeof styleText>[0]} colour @param {string} text @returns {string}
 */
export const paint = (colour, text) => styleText(colour, text, { stream: process.stdout });
