import type { FileChange } from "@pie/checkpoints";
import {
  type Conversation,
  type Entries,
  type Entry,
  type Log,
  type Pie,
  PieError,
  textOf,
  toContent,
} from "@pie/kernel";
import { summarize } from "./branch-summary.ts";
import { pathTo, presentOf } from "./fork.ts";
import { demandIdle } from "./seat.ts";
import { counted, isSaid } from "./transcript.ts";

export interface RewindOptions {
  /** Whether to restore the files; if this is left out, the user is asked. */
  files?: boolean;
  /** What to do with files that conflict: overwrite them, or keep them. */
  force?: boolean;
  skip?: boolean;
  summary?: boolean;
}

export interface Rewound {
  from: number;
  to: number;
  /** Those that differ between the two points. */
  files: FileChange[];
  restored: boolean;
  summary?: string;
}

/** Moves to an entry. It holds the conversation as a run does, so it can be aborted and nothing comes between. */
export async function rewind(
  pie: Pie,
  conversation: Conversation,
  to: number,
  options: RewindOptions,
): Promise<Rewound> {
  demandIdle(conversation);
  let rewound: Rewound | undefined;
  const { error } = await conversation.occupy(async (signal) => {
    rewound = await move(pie, conversation, to, options, signal);
  });
  if (rewound) return rewound;
  throw new PieError(error?.code ?? "aborted", error?.message ?? "The rewind was stopped.", { hint: error?.hint });
}

async function move(
  pie: Pie,
  conversation: Conversation,
  to: number,
  options: RewindOptions,
  signal: AbortSignal,
): Promise<Rewound> {
  const { log } = conversation;
  const from = presentOf(log);
  const checkpoints = await pie.optional("checkpoints");
  if (options.files && !checkpoints)
    throw new PieError("no_checkpoints", "--files needs the checkpoints plugin.", {
      hint: "pie extensions enable checkpoints",
    });
  const owed = filesOwed(log);
  const filesAt = owed?.filesAt ?? from;
  const standIn = standingAt(pie, log, filesAt);
  const files = (await checkpoints?.preview(standIn.log, to)) ?? [];
  const restored = files.length > 0 && (options.files ?? (await wantsFiles(pie, files, signal)));
  // Asking again for the files alone must not drop the summary that came with the first rewind.
  const place = restored && owed?.to === to ? from : to;

  const kept = new Set(pathTo(log, place));
  const left = log.branch.filter(isSaid).filter((entry) => !kept.has(entry));
  const reply = options.summary && left.length > 0 ? await summarize(pie, conversation, left, signal) : undefined;
  signal.throwIfAborted();
  const logRestore = restored ? await checkpoints?.restore(standIn, to, pie, options) : undefined;

  log.moveTo(place);
  const filesNowAt = files.length > 0 && !restored ? filesAt : to;
  log.append("move", { from, ...(filesNowAt !== place && { filesAt: filesNowAt }) });
  logRestore?.();
  if (reply) {
    const state = restored
      ? " Its changes to files were undone."
      : " Any changes that it made to files are still there.";
    const text = `The user left another branch of this conversation to come back here.${state}\n<branch-summary>\n${textOf(reply)}\n</branch-summary>`;
    log.append("branch-summary", { from, usage: reply.usage });
    log.append("message", { role: "user", from: "sessions", content: toContent(text) });
  }
  return { from, to, files, restored, summary: reply && textOf(reply) };
}

/** The last rewind, if it left the files where they were and no work has been done since. */
function filesOwed(log: Log): { to: number; filesAt?: number } | undefined {
  const last = log.branch.findLast(({ kind, data }) =>
    kind === "message" ? Object(data).from !== "sessions" : !/^(name|label|model|branch-summary)$/.test(kind),
  );
  const filesAt = last?.kind === "move" ? (last.data as Entries["move"]).filesAt : undefined;
  return last && filesAt !== undefined ? { to: last.parent, filesAt } : undefined;
}

/** Checkpoints start from a conversation's present, so they get one that is where the files are. It logs to ours. */
function standingAt(pie: Pie, log: Log, entry: number): Conversation {
  const save = ({ kind, data }: Entry): unknown => log.append(kind as keyof Entries, data as Entries[keyof Entries]);
  const standIn = pie.open({ id: log.id, entries: log.entries, save });
  standIn.log.moveTo(entry);
  return standIn;
}

const VERBS = { added: "restore", changed: "revert", deleted: "delete" };

/** What restoring would do, in the words of undo. */
export const changeLines = (files: FileChange[]): string[] => [
  ...files
    .slice(0, 20)
    .map(({ path, change, byTool }) => `${VERBS[change]} ${path}${byTool ? "" : " (no file tool touched it)"}`),
  ...(files.length > 20 ? [`and ${files.length - 20} more`] : []),
];

async function wantsFiles(pie: Pie, files: FileChange[], signal: AbortSignal): Promise<boolean> {
  const title = `Restore ${counted(files.length, "file")} to that point too?`;
  const options = [
    { value: "restore", label: "Restore the files" },
    { value: "keep", label: "Leave the files as they are" },
  ];
  const answer = await pie.ask(
    { type: "choice", title, detail: { type: "list", items: changeLines(files) }, options },
    signal,
  );
  if (answer.status === "dismissed") throw new PieError("aborted", "The rewind was called off.");
  return answer.status === "answered" && answer.value === "restore";
}
