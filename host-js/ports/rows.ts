// pi's session entries, numbered for the guest.

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Packer } from "../pack.ts";

type Manager = Pick<ExtensionContext["sessionManager"], "getEntries" | "getEntry" | "getLeafId">;

/** A buffer that one huge entry has grown is not kept. */
const KEPT_BYTES = 4 << 20;

export class Rows {
  readonly #manager: Manager;
  readonly #entries: SessionEntry[] = [];
  readonly #rows = new Map<string, number>();
  readonly #paths = new Map<string, string[]>();
  #packer = new Packer(1 << 16);

  constructor(manager: Manager) {
    this.#manager = manager;
    this.takeAll();
  }

  /** Picks up entries that were left behind on other branches. */
  takeAll(): void {
    for (const entry of this.#manager.getEntries()) if (!this.#rows.has(entry.id)) this.#add(entry);
  }

  #add(entry: SessionEntry): void {
    this.#rows.set(entry.id, this.#entries.push(entry) - 1);
  }

  leaf = (): number | undefined => {
    const leaf = this.#manager.getLeafId();
    const added: SessionEntry[] = [];
    for (let id = leaf, entry; id && !this.#rows.has(id) && (entry = this.#manager.getEntry(id)); id = entry.parentId) {
      added.push(entry);
    }
    for (const entry of added.toReversed()) this.#add(entry);
    return leaf ? this.#rows.get(leaf) : undefined;
  };

  size = (): number => this.#entries.length;

  read = (rows: Uint32Array, fields: string[], budget: number): Uint8Array => {
    const paths = fields.map((field) => this.#path(field));
    const packer = this.#packer;
    packer.length = 0;
    for (let at = 0; at < rows.length && packer.length <= budget; at++) {
      const entry = this.#entries[rows[at]!];
      for (let field = 0; field < paths.length; field++) packer.cell(follow(entry, paths[field]!));
    }
    if (packer.length > KEPT_BYTES) this.#packer = new Packer(1 << 16);
    return packer.bytes;
  };

  /** Keys that have been used as property names before are faster to look up. */
  #path(field: string): string[] {
    const path = this.#paths.get(field) ?? field.split("/").slice(1);
    this.#paths.set(field, path);
    return path;
  }
}

function follow(value: unknown, path: string[]): unknown {
  for (let depth = 0; depth < path.length && value !== undefined; depth++) {
    value = (value as Record<string, unknown> | null)?.[path[depth]!];
  }
  return value;
}
