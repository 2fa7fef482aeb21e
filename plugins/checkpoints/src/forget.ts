import { existsSync } from "node:fs";
import { type Context, type Conversation, type Entry, messageOf, type Pie, type Services, Type } from "@pie/kernel";
import type {} from "@pie/sessions";
import { isId } from "./entries.ts";
import { drop } from "./prune.ts";
import { newId, Vault } from "./vault.ts";

const Flags = Type.Object({ "no-session": Type.Optional(Type.Boolean()) });
const LOGGED_ID = /(?<="id": ?")\d+-\w*/g;
/** Some disks round a file's time down by this much. */
const TIME_GRAIN_MS = 2000;

const suffixes = new WeakMap<Conversation, string>();

/**
 * If the conversation is not being stored, has its checkpoints deleted at exit, and gives the end of its snapshots'
 * names. They are its own, so that those which save other runs time neither hold its files nor go with it.
 */
export async function forgetAtExit(context: Context): Promise<string> {
  if (!context.flags(Flags)["no-session"]) return "";
  const { conversation } = context;
  const sessions = await context.service("sessions");
  const known = suffixes.get(conversation);
  if (known) return known;
  const suffix = `.${newId()}`;
  suffixes.set(conversation, suffix);
  context.onUnload(() => forget(context, sessions, conversation.log.entries, suffix));
  return suffix;
}

/** The conversation is gone either way, so a failure is only shown. */
export function forget(pie: Pie, sessions: Services["sessions"], entries: Iterable<Entry>, suffix?: string): void {
  const ids = new Set<string>();
  for (const { kind, data } of entries) {
    const id: unknown = Object(data).id;
    if ((kind === "checkpoint" || kind === "restore") && isId(id)) ids.add(id);
  }
  try {
    const vault = new Vault(pie);
    if (ids.size === 0 || !existsSync(vault.folder)) return;
    // A fork has the same ids, and was written after the first of them was made.
    const since = [...ids].reduce((time, id) => Math.min(time, Number.parseInt(id, 10)), Date.now());
    for (const id of sessions.scan(LOGGED_ID, since - TIME_GRAIN_MS)) ids.delete(id);
    drop(vault, ids, suffix);
  } catch (error) {
    const text = `The conversation's checkpoints stay until they expire: ${messageOf(error)}.`;
    pie.show({ type: "notice", level: "warning", text });
  }
}
