// AWS's binary framing of a stream of events.

import { crc32 } from "node:zlib";
import type { Json } from "./blocks.ts";

const STRING_TYPE = 7;
const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;

function word(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const checksummed = (...parts: Buffer[]): Buffer => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);

/** Both are short and ASCII. */
const header = (name: string, value: string): Buffer =>
  Buffer.from([name.length, ...Buffer.from(name), STRING_TYPE, 0, value.length, ...Buffer.from(value)]);

export function frame({ type, ...event }: Json): Buffer {
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", type)]);
  const payload = Buffer.from(JSON.stringify(event));
  const length = PRELUDE_BYTES + headers.length + payload.length + CHECKSUM_BYTES;
  return checksummed(checksummed(word(length), word(headers.length)), headers, payload);
}
