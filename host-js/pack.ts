// Writes JSON values as MessagePack. The libraries for it either measure each string in JavaScript
// first or let lone surrogates through, and this is the path that all archived text takes.

const LONE_SURROGATE = /\p{Surrogate}/gu;

/** Copying a few ASCII characters by hand beats a call into the runtime. */
const SHORT = 32;

export class Packer {
  #buffer: Buffer;
  #view: DataView;
  length = 0;

  constructor(capacity: number) {
    this.#buffer = Buffer.allocUnsafe(capacity);
    this.#view = new DataView(this.#buffer.buffer, this.#buffer.byteOffset);
  }

  get bytes(): Uint8Array {
    return this.#buffer.subarray(0, this.length);
  }

  /** A value behind its length, as `session.read` returns them. */
  cell(value: unknown): void {
    this.#reserve(4);
    const start = (this.length += 4);
    if (value !== undefined && value !== null) this.value(value);
    this.#view.setUint32(start - 4, this.length - start, true);
  }

  value(value: unknown): void {
    if (typeof value === "string") return this.#string(value);
    this.#reserve(9);
    if (typeof value === "boolean") {
      this.#buffer[this.length++] = value ? 0xc3 : 0xc2;
    } else if (typeof value === "number" && Number.isSafeInteger(value)) {
      this.#header(0xd3, Math.floor(value / 2 ** 32));
      this.#view.setUint32((this.length += 4) - 4, value >>> 0);
    } else if (typeof value === "number") {
      this.#buffer[this.length] = 0xcb;
      this.#view.setFloat64((this.length += 9) - 8, value);
    } else if (Array.isArray(value)) {
      this.#header(0xdd, value.length);
      for (const item of value) this.value(item);
    } else if (typeof value === "object" && value !== null) {
      this.#object(value as Record<string, unknown>);
    } else {
      this.#buffer[this.length++] = 0xc0;
    }
  }

  #object(object: Record<string, unknown>): void {
    const start = this.length;
    let count = 0;
    this.#header(0xdf, 0);
    for (const key of Object.keys(object)) {
      if (object[key] === undefined) continue;
      this.#string(key);
      this.value(object[key]);
      count++;
    }
    this.#view.setUint32(start + 1, count);
  }

  #string(text: string): void {
    this.#reserve(5 + text.length * 3);
    const buffer = this.#buffer;
    const start = this.length + 5;
    let size = 0;
    if (text.length <= SHORT) {
      for (let code; (code = text.charCodeAt(size)) < 0x80; size++) buffer[start + size] = code;
    }
    if (size < text.length) size = buffer.write(text.isWellFormed() ? text : text.replace(LONE_SURROGATE, ""), start);
    this.#header(0xdb, size);
    this.length += size;
  }

  #header(tag: number, size: number): void {
    this.#buffer[this.length] = tag;
    this.#view.setUint32(this.length + 1, size);
    this.length += 5;
  }

  #reserve(bytes: number): void {
    if (this.length + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.#buffer.length * 2, this.length + bytes));
    this.#buffer.copy(larger, 0, 0, this.length);
    this.#buffer = larger;
    this.#view = new DataView(larger.buffer, larger.byteOffset);
  }
}

export function pack(value: unknown): Uint8Array {
  const packer = new Packer(2048);
  packer.value(value);
  return packer.bytes;
}
