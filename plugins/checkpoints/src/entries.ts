import { type Entries, type Log, type Message, toContent } from "@pie/kernel";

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
