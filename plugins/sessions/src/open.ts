import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Entry, messageOf, type Pie, PieError, Type } from "@pie/kernel";
import type {} from "@pie/store";
import { findById, findLatest, folderFor, newId } from "./folder.ts";
import { headerFor, readEntries } from "./format.ts";
import type { OpenOptions, Session } from "./index.ts";
import { Writer } from "./writer.ts";

export const Flags = Type.Object({
  continue: Type.Optional(
    Type.Boolean({ short: "c", description: "Continue the latest conversation in this folder." }),
  ),
  "session-id": Type.Optional(
    Type.String({ pattern: "^\\w[\\w.-]{0,99}$", description: "Continue the conversation with this id, or start it." }),
  ),
});

export async function openSession(pie: Pie, options: OpenOptions = {}): Promise<Session> {
  const { host = pie, existing } = options;
  const { tryLock } = await pie.service("store");
  const flags = options.id || options.latest ? {} : pie.flags(Flags);
  const { continue: latest = options.latest, "session-id": named = options.id } = flags;
  const warn = (text: string, hint?: string): void => host.show({ type: "notice", level: "warning", text, hint });
  if (latest && named) throw new PieError("usage", "Give --continue or --session-id, not both.");

  const folder = folderFor(pie);
  let stored = named ? findById(pie, named) : latest ? findLatest(folder) : undefined;
  if (existing && !stored)
    throw new PieError("session_not_found", `There is no conversation ${named ?? "in this folder"}.`);
  if (latest && !stored) warn("There is no earlier conversation in this folder, so this is a new one.");

  const lock = (file: string): (() => void) | undefined => {
    try {
      return tryLock(file);
    } catch (cause) {
      throw new PieError("not_saved", `Cannot store the conversation: ${messageOf(cause)}`, {
        cause,
        hint: "Mend that, or set PIE_HOME.",
      });
    }
  };
  let path = stored ?? join(folder, `${named ?? newId()}.jsonl`);
  let release = lock(path);
  if (!release && (named || existing)) {
    const hint = `If none is running, here or on another machine, remove ${path}.lock`;
    throw new PieError("session_locked", `Another pie is using the conversation ${idOf(path)}.`, { hint });
  }
  // Another pie may have started it, and finished, since we looked.
  if (existsSync(path)) stored = path;
  if (!release) {
    path = join(folder, `${newId()}.jsonl`);
    release = lock(path);
    warn(`Another pie is using that conversation, so this is a fork of it: ${idOf(path)}`);
  }
  pie.onUnload(() => release?.());

  const { entries, damagedLines } = stored ? readEntries(stored) : { entries: [] as Entry[], damagedLines: [] };
  if (damagedLines.length > 0)
    warn(`Skipped what is damaged in ${stored}: line ${damagedLines.slice(0, 10).join(", ")}.`);
  const opening = path === stored ? [] : [headerFor(idOf(path), pie.cwd), ...entries];
  const writer = new Writer(path, opening, (error) =>
    host.show({ type: "notice", level: "error", text: error.message, hint: error.details.hint }),
  );
  return {
    conversation: pie.open({ id: idOf(path), entries, host, save: (entry) => writer.append(entry) }),
    close() {
      try {
        writer.close();
      } finally {
        release?.();
      }
    },
  };
}

const idOf = (path: string): string => basename(path, ".jsonl");
