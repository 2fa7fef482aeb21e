import { type Entries, type Entry, type Log, type Message, toContent } from "@pie/kernel";
import type {} from "@pie/sessions";

export type Action = "undo" | "redo" | "rewind";

declare module "@pie/kernel" {
  interface Entries {
    /** A call is about to change files. All the calls of a run have one `id`. A `gap` says why it was not recorded. */
    checkpoint: { id: string; root?: string; gap?: string };
    /** Files were put back. If several have one `id`, the last holds. */
    restore: {
      id: string;
      action: Action;
      /** The workspace, as in a checkpoint. */
      root?: string;
      /** The checkpoint that was reversed. */
      of?: string;
      /** Its paths that are still to be reversed, because of a conflict or a failure. */
      left?: string[];
      /** For the model. */
      note: string;
    };
  }
}

/** The checkpoints and restores that made the files what they were at an entry, oldest first. */
export function historyOf(log: Log, at = log.branch.at(-1)?.id ?? 0): Entry[] {
  const history: Entry[] = [];
  for (let entry = log.get(at); entry; ) {
    if (entry.kind === "checkpoint" || entry.kind === "restore") history.push(entry);
    // A rewind that left the files took over those of another branch.
    const filesAt = entry.kind === "move" ? (entry.data as Entries["move"]).filesAt : undefined;
    entry = log.get(filesAt !== undefined && filesAt < entry.id ? filesAt : entry.parent);
  }
  return history.reverse();
}

/** An id names a file, and a conversation may come from anywhere. */
export const isId = (id: unknown): id is string => typeof id === "string" && /^\d+-\w*$/.test(id);

/** The history, with word of the restores that the model has not heard of. */
export function withNews(messages: readonly Message[], { branch }: Log): readonly Message[] {
  const told = branch.findLastIndex(({ kind, data }) => {
    const message = data as Message;
    return (
      kind === "message" &&
      (message.role === "assistant" || (message.role === "user" && message.from === "checkpoints"))
    );
  });
  const restores = branch
    .slice(told + 1)
    .flatMap(({ kind, data }) => (kind === "restore" ? (data as Entries["restore"]) : []));
  const text = [...new Map(restores.map(({ id, note }) => [id, note])).values()].filter(Boolean).join("\n");
  return text ? [...messages, { role: "user", from: "checkpoints", content: toContent(text) }] : messages;
}
