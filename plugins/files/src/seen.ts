import { hash } from "node:crypto";
import type {} from "@pie/attachments";
import type { Conversation, Message } from "@pie/kernel";

/** Only a file up to this size is hashed when it is read; no model could write a larger one anew. */
export const SMALL_BYTES = 1e6;

/** In a result's `details.seen`: the model has bytes `from` up to `to` of this version of the file. */
export interface Seen {
  path: string;
  hash: string;
  from: number;
  to: number;
  /** The model made this version, so it need not wait for the result to know it. */
  own?: true;
}

export type Knowledge = "unread" | "stale" | "partial" | "whole";

/** `since` is the number of the first reply that could have used the span. */
type Version = { hash: string; spans: { from: number; to: number; since: number }[] };
type Ledger = { taken: number; replies: number; files: Map<string, Version> };

/** A fork or a compaction gives the conversation a new array of messages, and so a new ledger. */
const ledgers = new WeakMap<readonly Message[], Ledger>();

export const hashOf = (bytes: Buffer): string => hash("sha256", bytes, "base64url").slice(0, 22);

export const ownVersion = (path: string, bytes: Buffer): Seen => ({
  path,
  hash: hashOf(bytes),
  from: 0,
  to: bytes.length,
  own: true,
});

/** How much of a file's present bytes the model had before it when it wrote its latest reply. */
export function knowledgeOf({ messages }: Conversation, path: string, bytes: Buffer): Knowledge {
  const { files, replies } = ledgerOf(messages);
  const version = files.get(path);
  const spans = version?.spans.filter(({ since }) => since <= replies) ?? [];
  if (spans.length === 0) return "unread";
  if (version?.hash !== hashOf(bytes)) return "stale";
  let covered = 0;
  for (const { from, to } of spans.sort((a, b) => a.from - b.from))
    if (from <= covered) covered = Math.max(covered, to);
  return covered >= bytes.length ? "whole" : "partial";
}

function ledgerOf(messages: readonly Message[]): Ledger {
  const ledger = ledgers.get(messages) ?? { taken: 0, replies: 0, files: new Map() };
  ledgers.set(messages, ledger);
  for (const message of messages.slice(ledger.taken)) {
    if (message.role === "assistant") ledger.replies++;
    else if (message.role === "user") for (const seen of message.seen ?? []) note(ledger, seen as Seen);
    else if (!message.isError && message.details?.seen) note(ledger, message.details.seen as Seen);
  }
  ledger.taken = messages.length;
  return ledger;
}

function note({ files, replies }: Ledger, { path, hash, from, to, own }: Seen): void {
  const known = files.get(path);
  const version = known?.hash === hash ? known : { hash, spans: [] };
  version.spans.push({ from, to, since: own ? replies : replies + 1 });
  files.set(path, version);
}
