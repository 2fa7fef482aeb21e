import { type Pie, PieError, type Static, Type } from "@pie/kernel";
import type {} from "@pie/store";
import { findById, folderFor, pathFor, storedIn } from "./folder.ts";
import { type Held, Holder, inUse } from "./holding.ts";
import { Seat } from "./seat.ts";
import type { OpenOptions, Session } from "./service.ts";

export const Flags = Type.Object({
  continue: Type.Optional(
    Type.Boolean({ short: "c", description: "Continue the latest conversation in this folder." }),
  ),
  resume: Type.Optional(
    Type.String({
      short: "r",
      optionalValue: true,
      description: "Continue the conversation with this id or name, or choose one.",
    }),
  ),
  "session-id": Type.Optional(
    Type.String({ pattern: "^\\w[\\w.-]{0,99}$", description: "Continue the conversation with this id, or start it." }),
  ),
  fork: Type.Optional(Type.Boolean({ description: "With -c, -r or --session-id: go on in a copy." })),
  "no-session": Type.Optional(Type.Boolean({ description: "Store nothing of this run's conversation." })),
});

export async function openSession(pie: Pie, options: OpenOptions = {}): Promise<Session> {
  const { id, latest, host, follow } = options;
  const flags =
    id !== undefined || latest || options.path ? { resume: id, continue: id === undefined } : pie.flags(Flags);
  const holder = new Holder(pie, host, flags["no-session"] ? undefined : await pie.service("store"));
  return new Seat(holder, await hold(holder, flags, options), follow);
}

async function hold(holder: Holder, flags: Static<typeof Flags>, options: OpenOptions): Promise<Held> {
  const { existing, signal } = options;
  const { pie, host } = holder;
  const { continue: latest, resume, "session-id": named, fork } = flags;
  const choices = [latest, resume !== undefined, named].filter(Boolean).length;
  if (choices > 1) throw new PieError("usage", "Give only one of --continue, --resume and --session-id.");
  if (fork && choices === 0)
    throw new PieError("usage", "--fork needs a conversation to copy.", { hint: "Add -c, or -r and its id." });

  let path = options.path ?? (named ? findById(pie, named) : latest ? storedIn([folderFor(pie)])[0]?.path : undefined);
  if (resume !== undefined) {
    const { choose, find } = await import("./on-demand.ts");
    path = resume ? await find(pie, resume) : await choose({ ...pie, ...host }, signal);
  }
  if (!path && (existing || fork))
    throw new PieError("session_not_found", `There is no conversation ${named ?? "in this folder"}.`);
  if (!path && latest) holder.warn("There is no earlier conversation in this folder, so this is a new one.");
  path ??= named && pathFor(folderFor(pie), named);
  if (!path) return holder.start();

  const held = fork ? undefined : holder.take(path);
  if (held) return held;
  if (!fork && (existing || !latest)) throw inUse(path, existing ? "" : "Add --fork to go on in a copy. ");
  const copy = await (await import("./on-demand.ts")).forkFile(holder, path);
  const { id } = copy.conversation.log;
  if (fork) host.show({ type: "notice", level: "info", text: `This is a fork: ${id}` });
  else holder.warn(`Another pie is using that conversation, so this is a fork of it: ${id}`);
  return copy;
}
