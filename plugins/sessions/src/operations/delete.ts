import { rmSync } from "node:fs";
import type {} from "@pie/checkpoints";
import { type Entry, PieError } from "@pie/kernel";
import { attempt } from "@pie/kernel/node";
import type {} from "@pie/store";
import { cachePath } from "../digest.ts";
import { find } from "../find.ts";
import { idOf } from "../folder.ts";
import { readContents } from "../format.ts";
import { inUse } from "../holding.ts";
import { seats } from "../seat.ts";
import { type Given, type Result, said } from "./operation.ts";

/** All of them, or none if one is unknown or in use. */
export async function deleteAll({ pie, words, own }: Given): Promise<Result> {
  const { tryLock } = await pie.service("store");
  const paths = new Set<string>();
  for (const word of words) paths.add(await find(pie, word));
  if (own && paths.has(seats.get(own)?.held.path ?? ""))
    throw new PieError("session_locked", "That is the conversation that you are in.", {
      hint: "Leave it with /sessions/new.",
    });
  const releases: (() => void)[] = [];
  const logged: Entry[][] = [];
  try {
    for (const path of paths) {
      const release = tryLock(path);
      if (!release) throw inUse(path);
      releases.push(release);
    }
    for (const path of paths) {
      logged.push(attempt(() => readContents(path).entries.filter(({ kind }) => kind !== "message")) ?? []);
      rmSync(path);
      rmSync(cachePath(pie, path), { force: true });
    }
  } finally {
    for (const release of releases) release();
  }
  await (await pie.optional("checkpoints"))?.forget(logged.flat());
  const deleted = [...paths].map(idOf);
  return { data: { deleted }, view: said(`Deleted ${deleted.join(", ")}.`) };
}
