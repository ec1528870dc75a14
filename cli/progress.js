// A progress bar on stderr, if that is a terminal.

const WIDTH = 24;
const CLEAR_LINE = "\r\x1b[K";

/** @param {{ files: number, bytes: number }} total @returns {{ advance(bytes: number): void, clear(): void }} */
export function progressBar(total) {
  const done = { files: 0, bytes: 0 };
  /** @param {string} line */
  function show(line) {
    if (process.stderr.isTTY && process.env.TERM !== "dumb") process.stderr.write(CLEAR_LINE + line);
  }
  function draw() {
    const filled = "#".repeat(Math.floor((WIDTH * done.bytes) / Math.max(total.bytes, 1)));
    show(`[${filled.padEnd(WIDTH, "-")}] ${done.files}/${total.files}`);
  }
  draw();
  return {
    advance(bytes) {
      done.files += 1;
      done.bytes += bytes;
      draw();
    },
    clear: () => show(""),
  };
}
