import { join } from "node:path";
import { messageOf } from "@pie/kernel";
import { attempt, cacheEntry, stampOf } from "@pie/kernel/node";
import { version } from "../package.json";
import { type Header, readDocument } from "./document.ts";
import type { Place } from "./places.ts";
import { type Complain, type Found, walk } from "./walk.ts";

/** The skills of one place with their headers. A file is read only if it has changed since the last time. */
export async function headersIn(place: Place, home: string, complain: Complain): Promise<[Found, Header][]> {
  const entry = cacheEntry(join(home, "cache", `skills-${version}`), place.path);
  const before = attempt(() => new Map<string, Header>(JSON.parse(String(entry.read())))) ?? new Map<string, Header>();
  const now = new Map<string, Header>();
  const headers: [Found, Header][] = [];
  for (const file of walk(place, "skills", complain)) {
    try {
      const stamp = stampOf(file.path);
      const header = before.get(stamp) ?? (await readHeader(file));
      now.set(stamp, header);
      headers.push([file, header]);
    } catch (error) {
      complain(messageOf(error));
    }
  }
  if ([...now.keys()].some((stamp) => !before.has(stamp))) entry.write(Buffer.from(JSON.stringify([...now])));
  return headers;
}

async function readHeader(file: Found): Promise<Header> {
  const { body: _body, ...header } = await readDocument(file);
  return header;
}
