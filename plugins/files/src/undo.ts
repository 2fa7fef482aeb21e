import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { hashOf } from "./seen.ts";
import { store } from "./store.ts";

const MAX_COPIES = 200;
const MAX_BYTES = 200e6;

/** Saves a private copy of bytes that are about to be overwritten, drops the oldest copies, and gives its path. */
export function keepForUndo(home: string, bytes: Buffer): string {
  const folder = join(home, "undo");
  const name = `${Date.now()}-${hashOf(bytes)}`;
  store.replace(join(folder, name), bytes, 0o600);

  // Names start with their time. Another pie may be writing or dropping a copy just now.
  const others = readdirSync(folder).filter((other) => other !== name && /^\d+-/.test(other));
  let total = bytes.length;
  for (const [index, other] of others.sort().reverse().entries()) {
    total += statSync(join(folder, other), { throwIfNoEntry: false })?.size ?? 0;
    if (index + 1 >= MAX_COPIES || total > MAX_BYTES) rmSync(join(folder, other), { force: true });
  }
  return join(folder, name);
}
