import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Log, messageOf, type Pie } from "@pie/kernel";
import type {} from "@pie/store";
import { blocksOf, type Header, readContents } from "./format.ts";
import { notesOf } from "./notes.ts";
import { gistOf, isoTime, isPrompt, isSaid, type Said, spentOn } from "./transcript.ts";

/** A smaller file is read about as fast as its digest would be. */
const WORTH_CACHING = 32 << 10;

/** What a list shows of a conversation. Cost and tokens are those of every branch; the rest, of the present one. */
export type Digest = {
  name: string | null;
  count: number;
  prompt: string | null;
  cwd: string | null;
  createdAt: string | null;
  forkOf: string | null;
  model: string | null;
  tokens: number;
  cost: number | null;
  bytes: number;
  /** Why it cannot be read. */
  problem?: string;
};

export function digestOf(log: Log, { cwd, time, forkOf }: Partial<Header>, bytes: number): Digest {
  const said = log.branch.filter(isSaid);
  const first = (said.find(isPrompt) ?? [...log.entries].find(isPrompt)) as Said | undefined;
  const reply = said.findLast(({ data }) => data.role === "assistant")?.data;
  const { tokens, cost = null } = spentOn(log.entries);
  return {
    name: notesOf(log).name ?? null,
    count: said.length,
    prompt: first ? gistOf(first.data, 200) : null,
    cwd: cwd ?? null,
    createdAt: isoTime(time),
    forkOf: forkOf ?? null,
    model: reply?.role === "assistant" ? `${reply.provider}/${reply.model}` : null,
    tokens,
    cost,
    bytes,
  };
}

export const cachePath = ({ home }: Pie, path: string): string =>
  join(home, "cache", "sessions-1", basename(dirname(path)), `${basename(path)}.digest`);

/** The file is the only truth: a cached digest counts only while the file has the stamp that it was made from. */
function lookUp(pie: Pie, path: string): { size: number; stamp: string; cache?: string; known?: Digest } {
  const { size, ino, mtimeMs, ctimeMs } = statSync(path);
  const stamp = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  const cache = size >= WORTH_CACHING ? cachePath(pie, path) : undefined;
  const read = (file: string): { stamp: string; digest: Digest } => JSON.parse(readFileSync(file, "utf8"));
  const cached = cache && existsSync(cache) ? attempt(() => read(cache)) : undefined;
  return { size, stamp, cache, known: cached?.stamp === stamp ? cached.digest : undefined };
}

/** Most conversations have no name, and looking for one is much quicker than digesting them. */
export async function nameOf(pie: Pie, path: string): Promise<string | undefined> {
  const mayHaveName = (): boolean => {
    const { known } = lookUp(pie, path);
    if (known) return known.name !== null;
    for (const block of blocksOf(path)) if (/"kind": *"name"/.test(block.toString("latin1"))) return true;
    return false;
  };
  return attempt(mayHaveName) ? ((await digestFile(pie, path)).name ?? undefined) : undefined;
}

export async function digestFile(pie: Pie, path: string): Promise<Digest> {
  try {
    const { size, stamp, cache, known } = lookUp(pie, path);
    if (known) return known;

    const { header, entries } = readContents(path);
    const digest = digestOf(pie.open({ entries }).log, header, size);
    if (cache) {
      const { replace } = await pie.service("store");
      attempt(() => replace(cache, JSON.stringify({ stamp, digest }), 0o600));
    }
    return digest;
  } catch (error) {
    // One such file must not hide the others.
    return { ...digestOf(pie.open().log, {}, 0), problem: messageOf(error) };
  }
}

/** Neither the cache nor a search for a name is worth an error. */
function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

export const titleOf = ({ name, prompt, problem }: Digest): string => problem ?? name ?? prompt ?? "";
