import { accessSync, appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Storage } from "../wit.ts";
import { fallible } from "./errors.ts";

export class Files {
  readonly #folder: string | undefined;
  #temporary: string | undefined;

  constructor(sessionFile: string | undefined) {
    this.#folder = sessionFile && `${sessionFile.replace(/\.jsonl$/, "")}.episodes`;
  }

  /** An unsaved session leaves nothing behind. */
  close(): void {
    if (this.#temporary) rmSync(this.#temporary, { recursive: true, force: true });
  }

  #side(name: string): string {
    return join(this.#folder ?? (this.#temporary ??= mkdtempSync(join(tmpdir(), "pi-pleat-"))), name);
  }

  readonly port: typeof Storage = {
    folder: () => this.#folder,
    writeSide: fallible((name, text) => replace(this.#side(name), text, 0o600)),
    appendSide: fallible((name, text) => {
      accessSync(this.#side(name));
      appendFileSync(this.#side(name), text, { mode: 0o600 });
    }),
    readSide: fallible((folder, name) => readFileSync(join(folder, name), "utf8")),
    configPath: (name) => join(getAgentDir(), name),
    readConfig: fallible((name) => readFileSync(this.port.configPath(name), "utf8")),
    writeConfig: fallible((name, text) => {
      const path = this.port.configPath(name);
      // A settings file is often a link into a dotfiles repository.
      if (existsSync(path)) replace(realpathSync(path), text, statSync(path).mode);
      else replace(path, text, 0o600);
    }),
  };
}

/** Readers see the old file or the new one, whatever happens meanwhile. */
function replace(path: string, text: string, mode: number): string {
  const draft = `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, text, { mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  return path;
}
